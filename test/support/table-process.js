// A referee on the built package, which kills itself while it deals with the event numbered `diesAt`.
import { writeSync } from "node:fs";
import { privateKeyToAccount } from "viem/accounts";
import { createReferee } from "../../dist/client/index.js";
import { openTable } from "../../dist/table/index.js";

const { url, escrow, key, gameId, claims, database, diesAt } = JSON.parse(process.argv[2]);
const referee = createReferee({ url, chainId: 31337, escrow, account: privateKeyToAccount(key) });
const table = await openTable({
  ...{ referee, database, gameId: BigInt(gameId), buyIn: 1_000_000n, rules: "test", seats: 2 },
  onEvent({ id, type, name = "" }) {
    writeSync(1, `${type} ${name}\n`);
    if (id === diesAt) process.kill(process.pid, "SIGKILL");
  },
});
// Once the table is locked, a claim that is made again would be a new one, and be turned away again.
const { status } = await referee.game(table.gameId);
if (status === "open") for (const claim of claims) await table.claim(claim);
await table.locked();
await table.result({ winners: ["p0"] });
table.stop();
