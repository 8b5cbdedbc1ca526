import { expect } from "chai";
import { privateKeyToAccount } from "viem/accounts";
import { readFeed } from "../../oracle/store/feed.ts";
import { createStore } from "../../oracle/store/store.ts";
import { approver, keyOf, operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { sign } from "../support/messages.ts";
import { newGameId } from "../support/oracle.ts";
import { startReceiver } from "../support/receiver.ts";
import { overtake } from "../support/release.ts";
import { until } from "../support/wait.ts";

const chain = await startChain();
after(chain.stop);

const [ash, birch] = players;
const withKey = { operator: privateKeyToAccount(operator.privateKey) };

onEachDatabase(({ newDatabase }) => {
  /** Each test leaves the chain as it found it. */
  let untouched;
  beforeEach(async () => {
    if (untouched) await chain.rpc("evm_revert", untouched);
    untouched = await chain.rpc("evm_snapshot");
  });
  after(() => chain.rpc("evm_revert", untouched));

  async function run(options = {}) {
    const database = options.database ?? (await newDatabase());
    const oracle = await embed(chain, { ...options, database });
    const store = createStore(database);
    let stopped;
    const stop = () => (stopped ??= oracle.stop().then(store.close));
    afterTest(stop);
    await oracle.ready();
    const feed = () => store.read((db) => readFeed(db, 0));
    const about = async (gameId) => (await feed()).filter((entry) => entry.gameId === String(gameId));
    const story = async (gameId) => (await about(gameId)).map(({ kind, code }) => `${kind} ${code}`);
    return { ...oracle, stop, database, store, feed, about, story };
  }

  async function openOnChain() {
    const gameId = newGameId();
    await chain.send(operator, chain.escrow, "open", gameId, USDC, referee.address);
    return gameId;
  }

  it("the feed has each cause before its status, once and with no gap, from two replicas", async () => {
    const one = await run(withKey);
    const two = await run({ ...withKey, database: one.database });
    const games = await Promise.all([one.settledGame(players.slice(0, 3)), two.settledGame(players.slice(3))]);

    for (const { gameId, seats } of games) {
      expect(await one.story(gameId)).to.deep.equal([
        ...["message Open", "status opening", "event Opened", "status open"],
        ...["event Deposited", "event Deposited", "event Deposited"],
        ...["message Roster", "status locking", "event Locked", "status locked"],
        ...["message Result", "status awaiting_approval"],
        ...["message Settlement", "status settling", "event Settled", "status settled"],
      ]);
      const wallets = (await one.about(gameId)).flatMap(({ wallet }) => wallet ?? []);
      expect(wallets).to.deep.equal(seats.map(({ wallet }) => wallet));
    }
    const ids = (await two.feed()).map(({ id }) => id);
    expect(ids).to.deep.equal(ids.map((_, i) => i + 1));
  });

  it("a message whose entry cannot be written is not stored, and a reason's NUL is no obstacle", async () => {
    const oracle = await run(withKey);
    const { gameId, resultHash } = await oracle.proposedGame();
    const rejection = { gameId, resultHash, reason: "No\0" };
    const rename = (from, to) =>
      oracle.store.write((db) => db.schema.alterTable("feed").renameColumn(from, to).execute());

    await rename("createdAt", "hidden");
    expect((await oracle.send(approver, "Rejection", rejection)).status).to.equal(503);
    await rename("hidden", "createdAt");
    await oracle.reach(gameId, "awaiting_approval");
    await oracle.accept(approver, "Rejection", rejection);
    expect((await oracle.about(gameId)).at(-1).text).to.equal(`Game ${gameId} had its result rejected: "No\\u{0}"`);
  });

  it("a reorg is appended, and one that keeps a game's status adds no status", async () => {
    const oracle = await run();
    const gameId = await openOnChain();
    await oracle.reach(gameId, "open");
    const [keptBlock, fork] = [await chain.provider.getBlockNumber(), await chain.rpc("evm_snapshot")];
    await chain.deposit(ash, gameId);
    await oracle.reach(gameId, ({ deposits }) => deposits.length === 1);
    const before = await oracle.feed();

    await chain.rpc("evm_revert", fork);
    await chain.deposit(birch, gameId);
    await oracle.reach(gameId, ({ deposits }) => deposits[0]?.wallet === birch.address);
    const after = await oracle.feed();
    expect(after.slice(0, before.length)).to.deep.equal(before);
    expect(after.slice(before.length).map((e) => [e.kind, e.gameId, e.blockNumber, e.wallet])).to.deep.equal([
      ["reorg", null, keptBlock, null],
      ["reorg", String(gameId), keptBlock, null],
      ["event", String(gameId), keptBlock + 1, birch.address],
    ]);
  });

  it("a game expires as the head moves, and is open again where a reorg turns the clock back", async () => {
    const oracle = await run();
    const gameId = await openOnChain();
    await oracle.reach(gameId, "open");
    const [{ timestamp }, fork] = [await chain.provider.getBlock("latest"), await chain.rpc("evm_snapshot")];
    await chain.skip(31 * 86_400);
    await oracle.reach(gameId, "expired");

    await chain.rpc("evm_revert", fork);
    await chain.rpc("evm_setTime", timestamp + 1);
    await chain.rpc("anvil_mine", 2);
    await oracle.reach(gameId, "open");
    expect(await oracle.story(gameId)).to.deep.equal(["event Opened", "status open", "status expired", "status open"]);
  });

  it("a failure comes with the status that it brings", async () => {
    const oracle = await run(withKey);
    const { gameId, seats } = await oracle.openGame();
    await chain.rpc("evm_setAutomine", false);
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    await overtake(chain, ash, "refund", gameId);
    await oracle.reach(gameId, "open");
    expect((await oracle.story(gameId)).slice(-3)).to.deep.equal([
      "event Refunded",
      "failure not_a_depositor",
      "status open",
    ]);
  });

  it("a rotation sends a game back, and a webhook that began late counts that return by what it was told", async () => {
    const silent = await run(withKey);
    const approved = await silent.proposedGame();
    await silent.stop();
    const webhook = await startReceiver();
    const oracle = await run({ ...withKey, webhook, database: silent.database });
    await webhook.got(approved.gameId, "game.awaiting_approval");

    const keys = { operator: operator.address, approver: keyOf("next").address, nonce: 0, deadline: 2 ** 40 };
    const signatures = await Promise.all([operator, approver].map((key) => sign(key, chain.domain, "Rotation", keys)));
    await chain.rpc("evm_setAutomine", false);
    await oracle.accept(approver, "Settlement", approved.settlement);
    await webhook.got(approved.gameId, "game.settling");
    await overtake(chain, ash, "rotate", keys.operator, keys.approver, keys.deadline, ...signatures);
    await oracle.reach(approved.gameId, "awaiting_approval");
    expect((await oracle.feed()).slice(-2).map(({ gameId, code }) => [gameId, code])).to.deep.equal([
      [null, "Rotated"],
      [String(approved.gameId), "awaiting_approval"],
    ]);
    const { data } = await webhook.got(approved.gameId, "game.awaiting_approval", 2);
    expect([(await oracle.feed()).at(-1).cause, data.cause]).to.deep.equal(["again:6", "again:2"]);
  });

  it("a first sync or a rebuild leaves out the past, and a late refund does not bring it up", async () => {
    const [over, on] = [await openOnChain(), await openOnChain()];
    for (const gameId of [over, on]) await chain.deposit(ash, gameId);
    await chain.send(operator, chain.escrow, "cancel", over);
    const webhook = await startReceiver();

    const first = await run({ webhook });
    await webhook.got(on, "game.open");
    await chain.send(ash, chain.escrow, "refund", over);
    await until(async () => (await first.story(over)).length);
    expect([await first.story(over), await first.story(on)]).to.deep.equal([["event Refunded"], ["status open"]]);
    const before = await first.feed();
    await first.stop();

    const store = createStore(first.database);
    for (const table of ["cursor", "events", "games", "deposits", "payments"])
      await store.write((db) => db.deleteFrom(table).execute());
    await store.close();
    await chain.send(operator, chain.escrow, "cancel", on);
    const rebuilt = await run({ webhook, database: first.database });
    await webhook.got(on, "game.cancelled");
    expect((await rebuilt.feed()).map(({ code }) => code)).to.deep.equal([
      ...before.map(({ code }) => code),
      "cancelled",
    ]);
    expect(webhook.taken().map(({ type }) => type)).to.deep.equal(["game.open", "game.cancelled"]);
  });
});
