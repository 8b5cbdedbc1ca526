// What people and programs ask through the client and the command line.
import { execFile } from "node:child_process";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import { createOracleClient } from "../../../oracle/client/oracle.ts";
import { BINARY } from "../contenders.ts";
import { type Grown, regular } from "./fixture.ts";
import { IDS_PER_COPY } from "./multiply.ts";

type Calls = Record<string, () => Promise<unknown>>;

/** A settled game in the middle of the past. */
const oldGameOf = ({ copies }: Grown): bigint => BigInt(Math.floor(copies / 2) * IDS_PER_COPY + 2);

export const runNode = (args: string[], env = {}): Promise<unknown> =>
  promisify(execFile)(process.execPath, args, { env });

export function clientCalls(grown: Grown, url: string): Calls {
  const client = createOracleClient({ url });
  const gameId = oldGameOf(grown);
  const gameIds = Array.from({ length: 50 }, (_, i) => gameId + BigInt(i));
  return {
    "`status`": () => client.status(),
    "`game`": () => client.game(gameId),
    "`receipt`": () => client.receipt(gameId),
    "`verdict`": () => client.verdict(regular.address),
    "`games`": () => client.games(),
    "`walletGames`": () => client.walletGames(regular.address),
    "`messages`": () => Readable.from(client.messages(gameIds)).toArray(),
  };
}

export function commands(grown: Grown, url: string): Calls {
  const run = (...args: string[]): Promise<unknown> => runNode([BINARY, ...args], { ISLAND_ORACLE_URL: url });
  return {
    "`game show`": () => run("game", "show", String(oldGameOf(grown))),
    "`game list`": () => run("game", "list"),
    "`wallet`": () => run("wallet", regular.address),
  };
}
