import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect } from "chai";
import { privateKeyToAccount } from "viem/accounts";
import { approver, operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed } from "../support/embedded.ts";
import { seeded } from "../support/faults.ts";
import { tempFolder } from "../support/files.ts";
import { assertIndexIsWhole, playRandomGame } from "../support/history.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, resultOf, toJson } from "../support/messages.ts";
import { needs } from "../support/needs.ts";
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
    expect([code, stderr, readdirSync(folder)]).to.deep.equal([0, "", ["copy"]]);
    expect((await cli(["backup", "copy"], { env, cwd: folder })).stderr).to.match(/never overwrites/);
    if (!postgres) return join(folder, "copy");
    const restored = await newDatabase();
    execFileSync(join(POSTGRES_PROGRAMS, "pg_restore"), ["--dbname", restored, join(folder, "copy")]);
    return restored;
  }

  for (const from of ["an old backup, taken while it served", "nothing"]) {
    it(`restored from ${from}, it finishes a game once its messages are sent again`, async () => {
      let oracle = await withKey(await newDatabase());
      afterTest(() => oracle.stop());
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
      expect([(await oracle.game(running.gameId)).status, (await oracle.game(finished.gameId)).proposal]).to.deep.equal(
        ["locked", null],
      );
      const resend = async ({ gameId, seats }) => {
        const statuses = [];
        for (const step of gameInSteps(gameId, seats)) statuses.push((await oracle.send(...step)).status);
        return statuses;
      };
      const open = from === "nothing" ? 202 : 200;
      expect(await resend(running)).to.deep.equal([open, 202, 202, 202, 202]);
      // The Result that was replaced has left no trace on chain.
      expect(await resend(finished)).to.deep.equal([open, 202, 409, 202, 202]);

      await oracle.reach(running.gameId, "settled");
      expect((await oracle.game(finished.gameId)).proposal).to.deep.equal(settled.proposal);
      expect(await chain.operatorNonce()).to.equal(nonce + 1);
    });
  }

  const canFail = needs(postgres || process.platform === "linux", "filling the disk takes Linux's prlimit");
  canFail.it(
    `${postgres ? "a lost connection" : "a full disk"} gives 503, never an acknowledgement, and it recovers by itself`,
    async () => {
      const oracle = await serve(chain, { ISLAND_DATABASE: await newDatabase() });
      afterTest(oracle.stop);
      const { gameId, settlement } = await oracle.proposedGame();
      const limitFiles = (bytes) =>
        execFileSync("prlimit", ["--pid", String(oracle.running.child.pid), `--fsize=${bytes}:`]);

      await (postgres ? postgres.stop() : limitFiles(0));
      const refused = await oracle.send(approver, "Settlement", settlement);
      assertProblem(refused, 503, "store_unavailable");
      expect(refused.headers.has("retry-after")).to.be.ok;
      expect((await oracle.get("/healthz")).status).to.equal(200);

      await (postgres ? postgres.start() : limitFiles("unlimited"));
      await oracle.reach(gameId, "awaiting_approval");
      await oracle.accept(approver, "Settlement", settlement);
      await oracle.reach(gameId, "settled");
      expect(oracle.running.stdout + oracle.running.stderr).to.not.include(POSTGRES_PASSWORD);
    },
  );

  if (!postgres) return;

  it("replicas share one history, and finish the work of one that is killed", async () => {
    const env = { ISLAND_DATABASE: await newDatabase() };
    const [first, second, third] = await Promise.all([1, 2, 3].map(() => serve(chain, env)));
    afterTest(() => Promise.all([second.stop(), third.stop()]));
    const nonce = await chain.operatorNonce();
    const { gameId, settlement } = await second.proposedGame();

    const opening = { gameId: newGameId(), buyIn: USDC };
    const answers = await Promise.all([first, second, third].map((replica) => replica.send(referee, "Open", opening)));
    expect(answers.map(({ status }) => status).sort()).to.deep.equal([200, 200, 202]);

    await first.accept(approver, "Settlement", settlement);
    await first.kill();
    await third.reach(gameId, "settled");
    await third.reach(opening.gameId, "open");
    expect(await chain.operatorNonce()).to.equal(nonce + 4);
    await assertIndexIsWhole(chain, second);
  });

  it("answers every query as SQLite does", async () => {
    const random = seeded("both databases");
    for (let i = 0; i < 5; i++) await playRandomGame(chain, random);
    const oracles = [await embed(chain), await embed(chain, { database: await newDatabase() })];
    afterTest(() => Promise.all(oracles.map((oracle) => oracle.stop())));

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
    expect(sqlite.graph.data?.games.length, toJson(sqlite.graph)).to.be.at.least(5);
    expect(pg).to.deep.equal(sqlite);
  });
});
