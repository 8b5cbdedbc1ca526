// Times in the reader's own zone, and countdowns.
const CLOCK = { hour: "numeric", minute: "2-digit" } as const;
const FORMATS = {
  clock: new Intl.DateTimeFormat(undefined, { ...CLOCK, timeZoneName: "short" }),
  date: new Intl.DateTimeFormat(undefined, { ...CLOCK, year: "numeric", month: "short", day: "numeric" }),
};

export const onClock = (moment: number): string => FORMATS.clock.format(moment);

export function showLocalTimes(part: ParentNode): void {
  for (const time of part.querySelectorAll("time"))
    time.textContent = FORMATS[time.dataset.shows as keyof typeof FORMATS].format(new Date(time.dateTime));
}

export function showCountdowns(now: number): void {
  for (const timer of document.querySelectorAll<HTMLElement>("[data-until]")) {
    const seconds = Math.max(Math.ceil((Number(timer.dataset.until) - now) / 1000), 0);
    timer.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  }
}
