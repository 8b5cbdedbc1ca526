// Keeps a page up to date: it fetches the page again, and replaces each `data-live` part that has changed.
import { onClock, showCountdowns } from "./times.ts";

const TICK_MS = 250;
const PATIENCE_MS = 10_000;

const mainOf = (page: Document): HTMLElement => page.querySelector("main") as HTMLElement;
const partsOf = (page: Document): Element[] => [...page.querySelectorAll("[data-live]")];
const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

async function fetchPage(): Promise<Document> {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // A proxy or a hotspot may answer in the referee's place.
  if (!response.ok || partsOf(page).length === 0) throw new Error("That is not the referee's page.");
  return page;
}

/** A link that had the focus gets it again. */
function replace(part: Element, fresh: Element): void {
  const focused = part.querySelector<HTMLAnchorElement>("a:focus")?.href;
  part.replaceChildren(...fresh.childNodes);
  const links = [...part.querySelectorAll("a")];
  links.find(({ href }) => href === focused)?.focus({ preventScroll: true });
}

function say(text: string): void {
  const notice = document.getElementById("connection") as HTMLElement;
  // A screen reader would read the same words out again.
  if (notice.textContent !== text) notice.textContent = text;
}

/** `onChange` is given each part that has been replaced. */
export function keepLive(onChange: (part: Element) => void): void {
  /** Each part as the referee last sent it. Replacing one that has not changed would disturb the reader. */
  const sent = new Map(partsOf(document).map((part) => [part.id, part.innerHTML]));
  let { dataset: pace } = mainOf(document);
  let heardAt = Date.now();
  // The reader's clock may be wrong, so the countdowns go by the referee's.
  const countDown = (): void => showCountdowns(Number(pace.now) + Date.now() - heardAt);

  function show(page: Document): void {
    pace = mainOf(page).dataset;
    heardAt = Date.now();
    for (const fresh of partsOf(page).filter(({ id, innerHTML }) => innerHTML !== sent.get(id))) {
      const part = document.getElementById(fresh.id) as Element;
      sent.set(fresh.id, fresh.innerHTML);
      replace(part, fresh);
      onChange(part);
    }
    countDown();
    say("");
  }

  async function follow(): Promise<void> {
    while (pace.refreshSeconds) {
      await pause(Number(pace.refreshSeconds) * 1000);
      if (document.hidden) continue;
      try {
        show(await fetchPage());
      } catch {
        say(`The connection is lost. This is how things stood at ${onClock(heardAt)}. Trying again …`);
      }
    }
  }

  if (!pace.refreshSeconds) return;
  countDown();
  setInterval(countDown, TICK_MS);
  void follow();
}
