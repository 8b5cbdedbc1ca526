// Reading many mined transactions.
export { readTransaction, readTransactionReceipt } from "../rpc/mined.ts";

const AT_ONCE = 8;

/** Maps a few items at a time, in order, to stay under a provider's rate limit. */
export async function inBatches<Item, Value>(
  items: Item[],
  read: (item: Item) => Promise<Value>,
  onProgress?: (done: number, total: number) => void,
): Promise<Value[]> {
  const values: Value[] = [];
  for (let i = 0; i < items.length; i += AT_ONCE) {
    values.push(...(await Promise.all(items.slice(i, i + AT_ONCE).map(read))));
    onProgress?.(values.length, items.length);
  }
  return values;
}
