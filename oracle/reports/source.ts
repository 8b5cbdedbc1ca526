import type { Address } from "viem";
import type { Chain } from "../rpc/connection.ts";
import type { Store } from "../store/store.ts";

/** Where a report's facts come from. */
export interface ReportSource {
  chain: Chain;
  store: Store;
  escrow: Address;
  token: Address;
  /** About how many calls are in memory at once. */
  callsPerPage?: number;
  /** Told how many of the history's calls have been read. They are read once for the totals, and again for each list. */
  onProgress?: ((step: string, done: number, total: number) => void) | undefined;
}
