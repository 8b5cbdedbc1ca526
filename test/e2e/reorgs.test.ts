import { expect } from "chai";
import { MaxUint256 } from "ethers";
import { sync } from "../../oracle/indexer/sync.ts";
import { approver, keyOf, operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed } from "../support/embedded.ts";
import { rangeCap, seeded } from "../support/faults.ts";
import { assertIndexIsWhole, playRandomGame } from "../support/history.ts";
import { afterTest } from "../support/lifetime.ts";
import { sign } from "../support/messages.ts";
import { assertProblem, newGameId } from "../support/oracle.ts";
import { on, startProxy } from "../support/proxy.ts";
import { newSyncContext } from "../support/syncing.ts";
import { until } from "../support/wait.ts";

onEachDatabase(({ newDatabase }) => {
  let chain, proxy, oracle;
  before(async () => {
    chain = await startChain();
    proxy = await startProxy(chain.url);
    oracle = await embed(chain, { rpcUrls: [proxy.url], database: await newDatabase() });
  });
  after(() => oracle.stop().then(proxy.stop).then(chain.stop));

  const [ash, birch, cedar] = players;

  async function openGame() {
    const gameId = newGameId();
    await chain.send(operator, chain.escrow, "open", gameId, USDC, referee.address);
    return gameId;
  }

  /** Marks this block. The function returned replaces all that came after it, unseen by the oracle until it is done. */
  async function forkPoint() {
    const snapshot = await chain.rpc("evm_snapshot");
    return async (otherFork = async () => {}) => {
      const { promise: done, resolve } = Promise.withResolvers();
      const faults = proxy.faults;
      proxy.faults = [(call, next) => done.then(() => next(call))];
      const height = await chain.provider.getBlockNumber();
      await chain.rpc("evm_revert", snapshot);
      await otherFork();
      while ((await chain.provider.getBlockNumber()) < height) await chain.rpc("evm_mine");
      proxy.faults = faults;
      resolve();
    };
  }

  const depositors = async (gameId) => (await oracle.game(gameId)).deposits.map(({ wallet }) => wallet);

  it("a fork with the same height and the same activity count is told apart by its hash", async () => {
    const gameId = await openGame();
    const reorg = await forkPoint();
    await chain.deposit(ash, gameId);
    expect((await oracle.verdict(ash, `?gameId=${gameId}`)).ok).to.equal(true);
    const before = [await chain.provider.getBlockNumber(), ...(await chain.escrow.activity())];

    await reorg(() => chain.deposit(birch, gameId));
    expect([await chain.provider.getBlockNumber(), ...(await chain.escrow.activity())]).to.deep.equal(before);
    expect((await oracle.verdict(birch, `?gameId=${gameId}`)).ok).to.equal(true);
    expect((await oracle.verdict(ash, `?gameId=${gameId}`)).reason).to.equal("no_deposit");
    await assertIndexIsWhole(chain, oracle);
  });

  it("a reorg in the middle of a walk joins no calls of two forks", async () => {
    const gameId = await openGame();
    const reorg = await forkPoint();
    await chain.deposit(ash, gameId);
    await assertIndexIsWhole(chain, oracle);

    // The oracle has checked its tip, and is about to read the call after it, when both are replaced.
    let forked;
    const mined = chain.deposit(cedar, gameId);
    proxy.faults = [
      on("eth_getLogs", async (call, next) => {
        await mined;
        await (forked ??= reorg(() => chain.deposit(birch, gameId).then(() => chain.deposit(cedar, gameId))));
        return next(call);
      }),
    ];
    await mined;
    expect((await oracle.verdict(birch, `?gameId=${gameId}`)).ok).to.equal(true);
    expect(await depositors(gameId)).to.deep.equal([birch.address, cedar.address]);
    proxy.faults = [];
  });

  it("a reorg between two pages of a walk joins no calls of two forks", async () => {
    afterTest(() => (proxy.faults = []));
    const gameId = await openGame();
    await assertIndexIsWhole(chain, oracle);
    await oracle.stop();
    const reorg = await forkPoint();
    await chain.deposit(ash, gameId);
    await chain.rpc("anvil_mine", 5, 0);
    await chain.send(ash, chain.escrow, "refund", gameId);

    // The first page has the refund. By the second, the deposit that it gave back is another wallet's.
    let [pages, forked] = [0, undefined];
    proxy.faults = [
      rangeCap(5, "quicknode"),
      on("eth_getLogs", async (call, next) => {
        if (++pages === 2) await (forked = reorg(() => chain.deposit(birch, gameId)));
        return next(call);
      }),
    ];
    oracle = await embed(chain, oracle.settings);
    expect((await oracle.verdict(birch, `?gameId=${gameId}`)).ok).to.equal(true);
    expect(forked).to.be.ok;
    await assertIndexIsWhole(chain, oracle);
  });

  it("a head that is replaced by one with more calls is not indexed in part", async () => {
    afterTest(() => (proxy.faults = []));
    const gameId = await openGame();
    await assertIndexIsWhole(chain, oracle);
    const reorg = await forkPoint();
    async function bothInOneBlock() {
      await chain.rpc("evm_setAutomine", false);
      for (const wallet of [ash, birch]) await chain.submit(wallet, chain.escrow, "deposit", gameId);
      await chain.rpc("evm_mine");
      await chain.rpc("evm_setAutomine", true);
    }

    let forked;
    proxy.faults = [on("eth_getLogs", (call, next) => (forked ??= reorg(bothInOneBlock)).then(() => next(call)))];
    await chain.submit(ash, chain.escrow, "deposit", gameId);
    await until(() => forked?.then(() => true));
    expect((await oracle.verdict(birch, `?gameId=${gameId}`)).ok).to.equal(true);
    await assertIndexIsWhole(chain, oracle);
  });

  it("a node that is still on the old fork cannot slip its logs in", async () => {
    const gameId = await openGame();
    await assertIndexIsWhole(chain, oracle);
    await oracle.stop();
    const reorg = await forkPoint();
    await chain.deposit(ash, gameId);
    const stale = await chain.rpc("eth_getLogs", { address: chain.address, fromBlock: "latest" });
    await reorg(() => chain.deposit(birch, gameId));

    let answers = 0;
    proxy.faults = [on("eth_getLogs", (call, next) => (++answers <= 2 ? { result: stale } : next(call)))];
    oracle = await embed(chain, oracle.settings);
    expect(await depositors(gameId)).to.deep.equal([birch.address]);
    expect(answers >= 2 && !oracle.log.join().includes("reorg")).to.be.ok;
    proxy.faults = [];
  });

  it("a reorg takes back a claim, a refund that overwrote a deposit, and a rotation", async () => {
    const gameId = await openGame();
    const first = await chain.deposit(ash, gameId);
    await chain.deposit(birch, gameId);
    await chain.send(chain.admin, chain.usdc, "blacklist", birch.address);
    await chain.send(operator, chain.escrow, "refundFor", gameId, [birch.address]);
    await chain.send(chain.admin, chain.usdc, "unBlacklist", birch.address);

    const reorg = await forkPoint();
    await chain.send(birch, chain.escrow, "claim", birch.address);
    await chain.send(ash, chain.escrow, "refund", gameId);
    await chain.deposit(ash, gameId);
    const rotation = { operator: operator.address, approver: keyOf("next").address, nonce: 0, deadline: MaxUint256 };
    const signatures = await Promise.all(
      [operator, approver].map((wallet) => sign(wallet, chain.domain, "Rotation", rotation)),
    );
    await chain.send(ash, chain.escrow, "rotate", rotation.operator, rotation.approver, MaxUint256, ...signatures);
    await assertIndexIsWhole(chain, oracle);
    expect((await oracle.get("/v1/status")).body.approver).to.equal(rotation.approver);

    await reorg();
    const { deposits, payouts } = await oracle.reach(gameId, (game) => game.payouts.length === 1);
    expect([deposits[0].transactionHash, payouts[0].delivered]).to.deep.equal([first, false]);
    expect((await oracle.get("/v1/status")).body.approver).to.equal(approver.address);
    await assertIndexIsWhole(chain, oracle);
  });

  it("a reorg to a shorter chain is not taken for lag", async () => {
    const gameId = await openGame();
    const snapshot = await chain.rpc("evm_snapshot");
    await chain.deposit(ash, gameId);
    await chain.rpc("anvil_mine", 10, 0);
    await assertIndexIsWhole(chain, oracle);

    const { timestamp } = await chain.provider.getBlock("latest");
    await chain.rpc("evm_revert", snapshot);
    await chain.rpc("evm_setNextBlockTimestamp", timestamp + 1);
    await chain.deposit(birch, gameId);
    expect((await oracle.verdict(birch, `?gameId=${gameId}`)).ok).to.equal(true);
    expect(await depositors(gameId)).to.deep.equal([birch.address]);
  });

  it("a deposit that a shorter and older chain lacks is no yes, and the oracle is not ready, until it can tell", async () => {
    const gameId = await openGame();
    await chain.deposit(ash, gameId);
    const { timestamp } = await chain.provider.getBlock("latest");
    expect((await oracle.verdict(ash, `?gameId=${gameId}`)).ok).to.equal(true);

    await chain.rpc("anvil_rollback", 1);
    await until(() => oracle.log.some((line) => line.includes("lacks its call")));
    const asked = await oracle.get(`/v1/deposits/${ash.address}?gameId=${gameId}`);
    for (const answer of [asked, await oracle.get("/readyz")])
      assertProblem(answer, 503, "chain_unavailable", /lacks its call in block/);

    await chain.rpc("evm_mine", timestamp + 1);
    expect((await oracle.verdict(ash, `?gameId=${gameId}`)).ok).to.equal(false);
    expect((await oracle.get("/readyz")).status).to.equal(200);
  });

  for (const [place, step] of ["rolls back", "stores its events", "projects them"].entries())
    it(`a pass starts again if another replica follows a deeper reorg just before it ${step}`, async () => {
      const replica = await newSyncContext(chain, await newDatabase());
      const { store } = replica;
      const [callsKept] = await chain.escrow.activity();
      const deepReorg = await forkPoint();
      const gameId = await openGame();
      const shallowReorg = await forkPoint();
      await chain.deposit(ash, gameId);
      await sync(replica);
      await shallowReorg(() => chain.deposit(birch, gameId));

      let writes = 0;
      async function write(queries) {
        if (writes++ === place) await deepReorg().then(() => sync(replica));
        return store.write(queries);
      }
      const { whole, tip } = await sync({ ...replica, store: { ...store, write } });
      expect([whole, BigInt(tip.serial)]).to.deep.equal([true, callsKept]);
    });

  it("whole games are replaced, while the oracle is up and while it is down", async () => {
    const random = seeded(process.env.SEED ?? "1");
    proxy.faults = [rangeCap(10, "alchemy")];
    for (const down of [false, true, false, true]) {
      const reorg = await forkPoint();
      for (let i = 0; i < 2; i++) await playRandomGame(chain, random);
      await assertIndexIsWhole(chain, oracle);
      if (down) await oracle.stop();
      await reorg(() => playRandomGame(chain, random));
      await chain.rpc("evm_mine");
      if (down) oracle = await embed(chain, oracle.settings);
      await assertIndexIsWhole(chain, oracle);
    }
  });
});
