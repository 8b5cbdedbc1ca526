// Requests that arrive together go on as a group, which shares its queries, its simulation and its write to the disk.
import DataLoader from "dataloader";
import { Problem } from "../protocol/problems.ts";
import { DamagedMessage } from "../store/facts.ts";
import type { Service } from "./context.ts";

/** A group holds the write lock and the thread until it is done. */
const MOST_IN_A_GROUP = 64;

/** Returns an answer for each item, in order. A `Problem` refuses that item alone. */
type GroupWork<Item, Answer> = (service: Service, items: Item[]) => Promise<(Answer | Problem)[]>;

/** Lets work on a group be asked for one item. All who call in one turn of the event loop are a group. */
export function inGroups<Item, Answer>(
  work: GroupWork<Item, Answer>,
): (service: Service, item: Item) => Promise<Answer> {
  const loaders = new WeakMap<Service, DataLoader<Item, Answer>>();

  function newLoader(service: Service): DataLoader<Item, Answer> {
    const batchScheduleFn = (run: () => void): void => void setImmediate(run);
    const options = { cache: false, maxBatchSize: MOST_IN_A_GROUP, batchScheduleFn };
    return new DataLoader<Item, Answer>((items) => work(service, [...items]), options);
  }

  return async (service, item) => {
    const loader = loaders.get(service) ?? newLoader(service);
    loaders.set(service, loader);
    try {
      return await loader.load(item);
    } catch (error) {
      if (!(error instanceof DamagedMessage)) throw error;
      // One game's damaged row has failed the whole group, and need not be this item's.
      return newLoader(service).load(item);
    }
  };
}

/** Catches the refusal of one item. Any other error ends its group, and undoes that group's writes. */
export function asRefusal(error: unknown): Problem {
  if (error instanceof Problem) return error;
  throw error;
}
