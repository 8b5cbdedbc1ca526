// The referee of the benchmark of quick games, on the real clock. Beside it runs the bare server that a move is compared with.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Database from "better-sqlite3";
import { connect } from "island-escrow";
import { pino } from "pino";
import { BUY_IN, localOptions } from "../practice/cast.ts";
import { startReferee } from "../src/referee.ts";
import type { Orders } from "./stage.ts";

export interface Opened {
  url: string;
  bareUrl: string;
  gameIds: string[];
}

const { stack, post, database, tables } = JSON.parse(process.env.BENCH_ORDERS as string) as Orders;
process.on("disconnect", () => process.exit());
process.on("message", () => process.send?.(process.resourceUsage().maxRSS * 1024));

const chain = await connect({ rpcUrls: [stack.rpcUrl] });
const referee = await startReferee({
  ...localOptions({ ...stack, chain }, post, database),
  log: pino({ level: "warn" }),
});
const terms = { format: "quick", buyIn: BUY_IN, signedBallots: "optional", joinProof: "required" } as const;
const gameIds: string[] = [];
// One more, at which a move is timed.
while (gameIds.length <= tables) gameIds.push(String(await referee.open(terms)));

const store = new Database(`${database}.bare`).exec(
  "pragma journal_mode = WAL; pragma synchronous = FULL; create table moves (body)",
);
const insert = store.prepare("insert into moves values (?)");
const bare = createServer((request, response) => {
  void text(request).then((body) => response.end(JSON.stringify(insert.run(body))));
});
await once(bare.listen(0, "127.0.0.1"), "listening");

const bareUrl = `http://127.0.0.1:${(bare.address() as AddressInfo).port}`;
process.send?.({ url: referee.url, bareUrl, gameIds } satisfies Opened);
