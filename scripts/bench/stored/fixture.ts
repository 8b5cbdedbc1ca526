// The tests' large database and workload, which have no types of their own.
import type { Address, Hex } from "viem";
import type { Db } from "../../../oracle/store/store.ts";
import { support } from "../support.ts";

interface Wallet {
  address: Address;
  privateKey: Hex;
}

export interface Grown {
  chain: { url: string; address: Address; domain: object };
  settings: { database: string; webhook: { url: string; secret: string } };
  copies: number;
  firstFreeId: bigint;
  stop: () => Promise<void>;
}

interface Request {
  path: string;
  body?: object;
}

export const { operator, referee } = await support<Record<"operator" | "referee", Wallet>>("chain");
export const { tempFolder } = await support<{ tempFolder: () => string }>("files");
export const { grow, regular } = await support<{
  grow: (database: string, games: number) => Promise<Grown>;
  regular: Wallet;
}>("grown");
export const { addLiveGames, ask, PASSES, requestsOf, signWrites } = await support<{
  addLiveGames: (grown: Grown, url: string) => Promise<void>;
  ask: (url: string, request: Request) => Promise<void>;
  PASSES: Record<string, (db: Db) => Promise<unknown>>;
  requestsOf: (grown: Grown) => Record<string, Record<string, Request>>;
  signWrites: (grown: Grown, count: number) => Promise<Record<string, Request[]>>;
}>("workload");
