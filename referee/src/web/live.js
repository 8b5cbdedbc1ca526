// Runs in the browser. It counts down each second, and fetches the tables again every few seconds.
const REFRESH_MS = 3_000;

const live = /** @type {HTMLElement} */ (document.getElementById("live"));
let shownAt = Date.now();

function countDown() {
  const passed = Math.floor((Date.now() - shownAt) / 1000);
  for (const timer of live.querySelectorAll("[data-seconds]")) {
    const left = Math.max(Number(timer.getAttribute("data-seconds")) - passed, 0);
    timer.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  }
}

/** @type {(tables: HTMLElement) => string} */
const withoutTimers = (tables) => tables.innerHTML.replace(/data-seconds="\d+">[^<]*/g, "");

async function refresh() {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
  // Replacing what has not changed would take away the reader's focus and selection.
  if (!fresh || withoutTimers(fresh) === withoutTimers(live)) return;
  live.replaceChildren(...fresh.childNodes);
  shownAt = Date.now();
  countDown();
}

countDown();
setInterval(countDown, 1_000);
// While the referee is away, the page keeps what it has.
setInterval(() => refresh().catch(() => {}), REFRESH_MS);
