// TABLES makes the run longer, and SEED picks other games and kills.
import { join } from "node:path";
import { expect } from "chai";
import { players, referee, startChain } from "../support/chain.ts";
import { start } from "../support/cli.ts";
import { embedWithKey } from "../support/embedded.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { sign, toJson } from "../support/messages.ts";
import { simulateTables } from "../support/table-simulation.ts";

const { SEED: seed = "1", TABLES = "12" } = process.env;

async function setUp() {
  const chain = await startChain();
  const oracle = await embedWithKey(chain);
  afterTest(() => oracle.stop().then(chain.stop));
  return { chain, oracle };
}

it(`${TABLES} tables that are killed at random seat nobody twice, and leave no deposit behind (SEED=${seed})`, async () => {
  const { chain, oracle } = await setUp();
  const counts = await simulateTables(chain, oracle, { seed, tables: Number(TABLES) });
  console.log(JSON.stringify(counts));
  for (const name of ["kills", "settled", "cancelled", "seats"]) expect(counts[name], name).to.be.above(0);
});

it("a referee's process that gets SIGKILL at each new event finishes its table, and then exits by itself", async () => {
  const { chain, oracle } = await setUp();
  const { gameId } = await oracle.openGame(players.slice(0, 3));
  const claims = [];
  for (const [i, wallet] of players.slice(0, 3).entries()) {
    const proof = { gameId, handle: `p${i}` };
    const signature = await sign(wallet, chain.domain, "Join", proof);
    claims.push({ handle: proof.handle, name: proof.handle, wallet: wallet.address, signature });
  }
  const database = join(tempFolder(), "tables.sqlite");
  const setting = { url: oracle.url, escrow: chain.address, key: referee.privateKey, gameId, claims, database };

  const told = [];
  for (let code; code !== 0;) {
    const args = [join(ROOT, "test/support/table-process.js"), toJson({ ...setting, diesAt: told.length + 1 })];
    const ran = await start(process.execPath, args).done;
    ({ code } = ran);
    expect([0, "SIGKILL"], ran.stderr).to.include(code);
    if (code !== 0) told.push(ran.stdout.trim().split("\n").at(-1));
  }
  expect(told.filter((line) => !line.startsWith("turned_away p2"))).to.deep.equal([
    "opened",
    "seated p0",
    "seated p1",
    "locked",
  ]);
  const game = await oracle.reach(gameId, ({ payouts }) => payouts.length === 1);
  expect([game.status, game.payouts[0].wallet]).to.deep.equal(["awaiting_approval", players[2].address]);
});
