// Steps and plays through a replay. The address always names the moment that is shown.
const SWIPE_PX = 40;
/** While it plays, a moment stays for longer the more there is to read. */
const STAY_MS = { least: 2_000, perCharacter: 12, most: 9_000 };
const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

const byId = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;
const momentsIn = (id: string): HTMLElement[] => [...byId(id).children] as HTMLElement[];

/** Leaves only the messages and ballots that a seat sent or got. With no name, it shows all. */
function follow(replay: Element, name: string): void {
  byId<HTMLSelectElement>("follow").value = name;
  for (const one of replay.querySelectorAll<HTMLElement>("[data-between]"))
    one.classList.toggle("unfollowed", name !== "" && !one.dataset.between?.split(" ").includes(name));
}

function offerFollowing(replay: Element): void {
  const choice = byId<HTMLSelectElement>("follow");
  choice.addEventListener("change", () => follow(replay, choice.value));
  byId("pictures").addEventListener("click", ({ target }) => {
    const name = (target as Element).closest<SVGElement>("[data-seat]")?.dataset.seat;
    if (name) follow(replay, name === choice.value ? "" : name);
  });
}

function onSwipe(area: HTMLElement, step: (by: number) => void): void {
  let startX = 0;
  area.addEventListener("pointerdown", ({ clientX }) => (startX = clientX));
  area.addEventListener("pointerup", ({ clientX }) => {
    if (Math.abs(clientX - startX) > SWIPE_PX) step(Math.sign(startX - clientX));
  });
}

function onArrowKey(step: (by: number) => void): void {
  document.addEventListener("keydown", (event) => {
    const by = STEPS[event.key];
    // The slider and the list have their own use for these keys, and so has the browser with a modifier.
    const isTaken = (event.target as Element).matches("input, select") || event.altKey || event.metaKey;
    if (by && !isTaken) step(by);
  });
}

/** It does nothing where `part` has no replay. */
export function startReplay(part: ParentNode): void {
  const replay = part.querySelector(".replay");
  if (!replay) return;
  const [pictures, words] = [momentsIn("pictures"), momentsIn("words")];
  const chapters = replay.querySelectorAll<HTMLElement>(".chapters a");
  const slider = byId<HTMLInputElement>("position");
  const last = words.length - 1;
  let shown = 0;
  let playing: number | undefined;

  function show(index: number): void {
    shown = Math.min(Math.max(index, 0), last);
    const { moment, stage, title = "" } = (words[shown] as HTMLElement).dataset;
    for (const list of [pictures, words]) for (const [i, one] of list.entries()) one.hidden = i !== shown;
    for (const chapter of chapters) chapter.ariaCurrent = String(chapter.dataset.stage === stage);
    byId("moment").textContent = title;
    slider.value = String(shown);
    slider.ariaValueText = title;
    // A visitor who has not touched the replay keeps the game's plain address.
    if (shown > 0 || location.hash) history.replaceState(null, "", `#${moment}`);
  }

  function stop(): void {
    clearTimeout(playing);
    playing = undefined;
    byId("play").textContent = "Play";
  }

  function playFrom(index: number): void {
    show(index);
    if (shown === last) return stop();
    const characters = words[shown]?.innerText.length ?? 0;
    const stayMs = Math.min(STAY_MS.least + characters * STAY_MS.perCharacter, STAY_MS.most);
    playing = window.setTimeout(() => playFrom(shown + 1), stayMs);
    byId("play").textContent = "Pause";
  }

  function goTo(index: number): void {
    stop();
    show(index);
  }
  const step = (by: number): void => goTo(shown + by);
  const linked = (): number => words.findIndex(({ dataset }) => `#${dataset.moment}` === location.hash);

  byId("back").addEventListener("click", () => step(-1));
  byId("forward").addEventListener("click", () => step(1));
  byId("play").addEventListener("click", () => (playing ? stop() : playFrom(shown === last ? 0 : shown)));
  slider.addEventListener("input", () => goTo(slider.valueAsNumber));
  window.addEventListener("hashchange", () => goTo(linked()));
  onSwipe(byId("pictures"), step);
  onArrowKey(step);
  offerFollowing(replay);

  if (linked() >= 0) replay.scrollIntoView();
  show(linked());
}
