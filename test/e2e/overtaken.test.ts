// Replicas follow one chain into one database, so each can move the index while another's pass is under way.
import { expect } from "chai";
import { sync } from "../../oracle/indexer/sync.ts";
import { operator, referee, startChain, USDC } from "../support/chain.ts";
import { onEachDatabase } from "../support/databases.ts";
import { newGameId } from "../support/oracle.ts";
import { newSyncContext } from "../support/syncing.ts";

onEachDatabase(({ newDatabase }) => {
  let chain;
  before(async () => {
    chain = await startChain();
    // As on Base, a block's time follows from its height.
    await chain.rpc("anvil_setBlockTimestampInterval", 2);
  });
  after(() => chain.stop());

  const mine = () => chain.rpc("evm_mine");
  const openGame = () => chain.send(operator, chain.escrow, "open", newGameId(), USDC, referee.address);
  const latest = () => chain.rpc("eth_getBlockByNumber", "latest", false);

  /** Two replicas on an index that is whole. `pass` is the first one's, and runs `beforeWrite` ahead of each write. */
  async function startReplicas() {
    const other = await newSyncContext(chain, await newDatabase());
    await sync(other);

    function pass(beforeWrite) {
      const write = (queries) => beforeWrite().then(() => other.store.write(queries));
      return sync({ ...other, store: { ...other.store, write } });
    }

    /** Starts a pass of the other replica. Once that has read the chain, it waits for the function returned. */
    async function holdOther() {
      const [ready, go] = [Promise.withResolvers(), Promise.withResolvers()];
      async function write(queries) {
        ready.resolve();
        await go.promise;
        return other.store.write(queries);
      }
      const done = sync({ ...other, store: { ...other.store, write } });
      await Promise.race([ready.promise, done]);
      return () => {
        go.resolve();
        return done;
      };
    }

    return { pass, holdOther, other };
  }

  it("a pass does not take the head back from a replica that is further on", async () => {
    const { pass, other } = await startReplicas();
    await mine();

    const { head } = await pass(() => mine().then(() => sync(other)));
    expect(head.hash).to.equal((await latest()).hash);
  });

  it("a pass that is overtaken at every try ends once the index has its first head", async () => {
    const { pass, holdOther } = await startReplicas();
    await openGame();
    let finishOther = await holdOther();
    await openGame();
    const firstHead = Number((await latest()).number);

    // The other replica always writes first, and always what it read a block earlier.
    let tries = 0;
    const { whole, head } = await pass(async () => {
      if (++tries > 5) throw new Error("The pass never ends.");
      await finishOther();
      finishOther = await holdOther();
      await openGame();
    });
    await finishOther();
    expect([whole, head.number, tries]).to.deep.equal([true, firstHead, 2]);
  });

  /** The other replica reads a chain, which a shorter one then replaces. That has one call, and its head is no newer. */
  async function reorgUnder(holdOther, extend) {
    const snapshot = await chain.rpc("evm_snapshot");
    for (let i = 0; i < 4; i++) await mine();
    await extend();
    const finishOther = await holdOther();
    await chain.rpc("evm_revert", snapshot);
    await openGame();
    return finishOther;
  }

  for (const [how, extend] of Object.entries({ "moved the head": mine, "finished a walk": openGame }))
    it(`a pass does not end on a higher block of the chain that was left, where another has ${how}`, async () => {
      const { pass, holdOther } = await startReplicas();
      const finishOther = await reorgUnder(holdOther, extend);

      let overtaken;
      async function overtake() {
        await finishOther();
        for (let i = 0; i < 6; i++) await mine();
      }
      const { head } = await pass(() => (overtaken ??= overtake()));
      expect(head.hash).to.equal((await latest()).hash);
    });

  it("a slow pass does not put a head of the chain that was left over one of the new chain", async () => {
    const { pass, holdOther } = await startReplicas();
    const snapshot = await chain.rpc("evm_snapshot");
    for (let i = 0; i < 5; i++) await mine();
    const finishOther = await holdOther();
    await chain.rpc("evm_revert", snapshot);
    await chain.rpc("anvil_setNextBlockBaseFeePerGas", "0x777");
    await mine();
    await pass(async () => {});

    expect((await finishOther()).head.hash).to.equal((await latest()).hash);
  });
});
