// What changes with no doing of the page: the time, and whether anyone is looking.
import { useEffect, useState } from "preact/hooks";

export function useIsVisible(): boolean {
  const [isVisible, setIsVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = (): void => setIsVisible(!document.hidden);
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  return isVisible;
}

/** The time in Unix seconds, brought up to date every `stepMs` while the page is visible. */
export function useNow(stepMs: number): number {
  const isVisible = useIsVisible();
  const read = (): number => Math.floor(Date.now() / 1000);
  const [now, setNow] = useState(read);
  useEffect(() => {
    if (!isVisible) return undefined;
    setNow(read());
    const timer = setInterval(() => setNow(read()), stepMs);
    return () => clearInterval(timer);
  }, [isVisible, stepMs]);
  return now;
}
