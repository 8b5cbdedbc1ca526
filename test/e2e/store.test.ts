import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, it } from "node:test";
import { privateKeyToAccount } from "viem/accounts";
import { approver, operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed } from "../support/embedded.ts";
import { seeded } from "../support/faults.ts";
import { tempFolder } from "../support/files.ts";
import { assertIndexIsWhole, playRandomGame } from "../support/history.ts";
import { digestOf, resultOf, toJson } from "../support/messages.ts";
import { assertProblem, newGameId, serve } from "../support/oracle.ts";
import { POSTGRES_PASSWORD, POSTGRES_PROGRAMS } from "../support/postgres.ts";
import { until } from "../support/wait.ts";

const chain = await startChain();
after(chain.stop);

const withKey = (database) => embed(chain, { database, operator: privateKeyToAccount(operator.privateKey) });

/** The messages of a game whose second Result is approved. */
function gameInSteps(gameId, seats) {
  const results = [1, 2].map((revision) => resultOf(gameId, seats, { revision }));
  const resultHash = digestOf(chain.domain, "Result", results[1]);
  return [
    [referee, "Open", { gameId, buyIn: USDC }],
    [referee, "Roster", { gameId, revision: 1, seats }],
    [referee, "Result", results[0]],
    [referee, "Result", results[1]],
    [approver, "Settlement", { gameId, winners: [seats[0].wallet], prize: 2_700_000n, fee: 300_000n, resultHash }],
  ];
}

onEachDatabase(({ newDatabase, postgres }) => {
  async function backUp(database) {
    const folder = tempFolder();
    const env = {
      ISLAND_DATABASE: database,
      ...(postgres && { PATH: POSTGRES_PROGRAMS + delimiter + process.env.PATH }),
    };
    const { code, stderr } = await cli(["backup", "copy"], { env, cwd: folder });
    assert.deepEqual([code, stderr, readdirSync(folder)], [0, "", ["copy"]]);
    assert.match((await cli(["backup", "copy"], { env, cwd: folder })).stderr, /never overwrites/);
    if (!postgres) return join(folder, "copy");
    const restored = await newDatabase();
    execFileSync(join(POSTGRES_PROGRAMS, "pg_restore"), ["--dbname", restored, join(folder, "copy")]);
    return restored;
  }

  for (const from of ["an old backup, taken while it served", "nothing"]) {
    it(`restored from ${from}, it finishes a game once its messages are sent again`, async (t) => {
      let oracle = await withKey(await newDatabase());
      t.after(() => oracle.stop());
      const [running, finished] = [await oracle.openGame(), await oracle.openGame()];
      const backup = from === "nothing" ? newDatabase() : backUp(oracle.settings.database);
      // Writes go on while the copy is made.
      let copied = false;
      for (void backup.finally(() => (copied = true)); !copied;) await oracle.openGame([]);

      for (const [{ gameId, seats }, steps] of [
        [running, 3],
        [finished, 5],
      ]) {
        for (const step of gameInSteps(gameId, seats).slice(1, steps)) {
          await oracle.accept(...step);
          await oracle.reach(gameId, ({ status }) => status !== "locking" && status !== "settling");
        }
      }
      const settled = await oracle.game(finished.gameId);
      await oracle.stop();
      const nonce = await chain.operatorNonce();

      oracle = await withKey(await backup);
      assert.deepEqual(
        [(await oracle.game(running.gameId)).status, (await oracle.game(finished.gameId)).proposal],
        ["locked", null],
      );
      const resend = async ({ gameId, seats }) => {
        const statuses = [];
        for (const step of gameInSteps(gameId, seats)) statuses.push((await oracle.send(...step)).status);
        return statuses;
      };
      const open = from === "nothing" ? 202 : 200;
      assert.deepEqual(await resend(running), [open, 202, 202, 202, 202]);
      // The Result that was replaced has left no trace on chain.
      assert.deepEqual(await resend(finished), [open, 202, 409, 202, 202]);

      await oracle.reach(running.gameId, "settled");
      assert.deepEqual((await oracle.game(finished.gameId)).proposal, settled.proposal);
      assert.equal(await chain.operatorNonce(), nonce + 1);
    });
  }

  const canFail = { skip: !postgres && process.platform !== "linux" && "filling the disk takes Linux's prlimit" };
  it(
    `${postgres ? "a lost connection" : "a full disk"} gives 503, never an acknowledgement, and it recovers by itself`,
    canFail,
    async (t) => {
      const oracle = await serve(chain, { ISLAND_DATABASE: await newDatabase() });
      t.after(oracle.stop);
      const { gameId, settlement } = await oracle.proposedGame();
      const limitFiles = (bytes) =>
        execFileSync("prlimit", ["--pid", String(oracle.running.child.pid), `--fsize=${bytes}:`]);

      await (postgres ? postgres.stop() : limitFiles(0));
      const refused = await oracle.send(approver, "Settlement", settlement);
      assertProblem(refused, 503, "store_unavailable");
      assert.ok(refused.headers.has("retry-after"));
      assert.equal((await oracle.get("/healthz")).status, 200);

      await (postgres ? postgres.start() : limitFiles("unlimited"));
      await oracle.reach(gameId, "awaiting_approval");
      await oracle.accept(approver, "Settlement", settlement);
      await oracle.reach(gameId, "settled");
      assert.ok(!(oracle.running.stdout + oracle.running.stderr).includes(POSTGRES_PASSWORD));
    },
  );

  if (!postgres) return;

  it("replicas share one history, and finish the work of one that is killed", async (t) => {
    const env = { ISLAND_DATABASE: await newDatabase() };
    const [first, second, third] = await Promise.all([1, 2, 3].map(() => serve(chain, env)));
    t.after(() => Promise.all([second.stop(), third.stop()]));
    const nonce = await chain.operatorNonce();
    const { gameId, settlement } = await second.proposedGame();

    const opening = { gameId: newGameId(), buyIn: USDC };
    const answers = await Promise.all([first, second, third].map((replica) => replica.send(referee, "Open", opening)));
    assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 200, 202]);

    await first.accept(approver, "Settlement", settlement);
    await first.kill();
    await third.reach(gameId, "settled");
    await third.reach(opening.gameId, "open");
    assert.equal(await chain.operatorNonce(), nonce + 4);
    await assertIndexIsWhole(chain, second);
  });

  it("answers every query as SQLite does", async (t) => {
    const random = seeded("both databases");
    for (let i = 0; i < 5; i++) await playRandomGame(chain, random);
    const oracles = [await embed(chain), await embed(chain, { database: await newDatabase() })];
    t.after(() => Promise.all(oracles.map((oracle) => oracle.stop())));

    const query = `{
      games(orderBy: pot, orderDirection: desc, where: {buyIn_gte: "999999"}) {
        id status pot resultHash
        deposits(first: 2, skip: 1, orderBy: wallet) { id status amount timestamp game { id } }
        payouts(orderBy: amount, where: {kind_in: [PRIZE, REFUND], delivered: true}) { id wallet amount kind }
      }
      deposits(orderBy: blockNumber, where: {wallet: "${players[1].address}", status_not: REFUNDED}) { id }
      credits { id } escrows { id } _meta { block { number } }
    }`;
    const [sqlite, pg] = await Promise.all(
      oracles.map(async (oracle) => {
        const games = await assertIndexIsWhole(chain, oracle);
        await until(async () => (await oracle.verdict(players[0])).ok);
        const byStatus = await Promise.all(
          ["opening", "open", "locking", "settled", "cancelling", "expired"].map(
            async (status) => (await oracle.get(`/v1/games?status=${status}`)).body,
          ),
        );
        return {
          games,
          byStatus,
          verdict: await oracle.verdict(players[0]),
          graph: (await oracle.post("/graphql", { query })).body,
        };
      }),
    );
    assert.ok(sqlite.graph.data?.games.length >= 5, toJson(sqlite.graph));
    assert.deepEqual(pg, sqlite);
  });
});
