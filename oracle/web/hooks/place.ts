// A visitor's place in a list. It is kept in the browser's history, so Back returns to it.
import { useEffect, useRef } from "preact/hooks";

interface Place {
  /** How many of the list's pages were shown. */
  pages: number;
  /** The `href` of the entry that was opened. */
  opened?: string | undefined;
}

const places = (): Record<string, Place | undefined> => (history.state ?? {}) as Record<string, Place>;

/** `list` names one of the page's lists. */
export const placeIn = (list: string): Place => places()[list] ?? { pages: 1 };

export function keepPlace(list: string, changes: Partial<Place>): void {
  history.replaceState({ ...places(), [list]: { ...placeIn(list), ...changes } }, "");
}

interface PlaceProps {
  ref: { current: HTMLDivElement | null };
  onClick: (event: MouseEvent) => void;
}

/** Properties for the element that holds a list's entries. Once they are loaded, the one that was opened gets the focus. */
export function usePlace(list: string, isLoaded: boolean): PlaceProps {
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!isLoaded) return;
    const { opened } = placeIn(list);
    const entry = [...(ref.current?.querySelectorAll("a") ?? [])].find(({ href }) => href === opened);
    entry?.scrollIntoView({ block: "center" });
    entry?.focus({ preventScroll: true });
    keepPlace(list, { opened: undefined });
  }, [list, isLoaded]);

  const onClick = ({ target }: MouseEvent): void => keepPlace(list, { opened: (target as Element).closest("a")?.href });
  return { ref, onClick };
}
