// A list that the oracle gives a page at a time.
import type { OracleClient } from "../../client/oracle.ts";
import { useLive } from "./live.ts";
import type { Loaded } from "./load.ts";
import { keepPlace, placeIn } from "./place.ts";

export interface Page<Item> {
  games: Item[];
  next: number | null;
}

/** The first `count` pages, as one. An oracle could hand out pages for ever. */
export async function readPages<Item>(
  read: (after: number | undefined) => Promise<Page<Item>>,
  count: number,
): Promise<Page<Item>> {
  const all = await read(undefined);
  for (let pages = 1; pages < count && all.next !== null; pages++) {
    const { games, next } = await read(all.next);
    all.games.push(...games);
    all.next = next;
  }
  return all;
}

/** Keeps every page that has been asked for current. The function asks for one more. */
export function useLivePages<Item>(
  read: (oracle: OracleClient, after: number | undefined) => Promise<Page<Item>>,
  subject: string,
): [Loaded<Page<Item>>, () => void] {
  const live = useLive((oracle) => readPages((after) => read(oracle, after), placeIn(subject).pages), subject);
  function showMore(): void {
    keepPlace(subject, { pages: placeIn(subject).pages + 1 });
    void live.reload();
  }
  return [live, showMore];
}
