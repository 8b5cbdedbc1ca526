// Replicas follow one chain into one database, so each can move the index while another's pass is under way.
import { expect } from "chai";
import { sync } from "../../oracle/indexer/sync.ts";
import { connect } from "../../oracle/rpc/connection.ts";
import { operator, referee, startChain, USDC } from "../support/chain.ts";
import { onEachDatabase } from "../support/databases.ts";
import { afterTest } from "../support/lifetime.ts";
import { newGameId } from "../support/oracle.ts";
import { startProxy } from "../support/proxy.ts";
import { newSyncContext } from "../support/syncing.ts";

onEachDatabase(({ newDatabase }) => {
  let chain;
  before(async () => (chain = await startChain()));
  after(() => chain.stop());

  const mine = () => chain.rpc("evm_mine");
  const openGame = () => chain.send(operator, chain.escrow, "open", newGameId(), USDC, referee.address);
  const latest = () => chain.rpc("eth_getBlockByNumber", "latest", false);

  /** Two replicas on an index that is whole. `pass` is the first one's, and runs `beforeWrite` ahead of each write. */
  async function startReplicas() {
    const other = await newSyncContext(chain, await newDatabase());
    await sync(other);
    const proxy = await startProxy(chain.url);
    afterTest(proxy.stop);
    const connection = await connect({ rpcUrls: [proxy.url] });

    function pass(beforeWrite) {
      const write = (queries) => beforeWrite().then(() => other.store.write(queries));
      return sync({ ...other, chain: connection, store: { ...other.store, write } });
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

    const headsRead = () => proxy.callsTo("eth_getBlockByNumber").filter(({ params }) => params[0] === "latest").length;
    return { pass, holdOther, headsRead, other };
  }

  it("a pass goes on where another replica has moved the head part of the way", async () => {
    const { pass, holdOther, headsRead } = await startReplicas();
    await mine();
    const finishOther = await holdOther();
    await mine();

    const { head } = await pass(finishOther);
    expect([head.hash, headsRead()]).to.deep.equal([(await latest()).hash, 1]);
  });

  it("a pass does not take the head back from a replica that is further on", async () => {
    const { pass, headsRead, other } = await startReplicas();
    await mine();

    const { head } = await pass(() => mine().then(() => sync(other)));
    expect([head.hash, headsRead()]).to.deep.equal([(await latest()).hash, 1]);
  });

  it("a pass that is overtaken at every try ends once the index has its first head", async () => {
    const { pass, holdOther, headsRead } = await startReplicas();
    await openGame();
    let finishOther = await holdOther();
    await openGame();
    const firstHead = Number((await latest()).number);

    // The other replica always writes first, and always what it read a block earlier.
    const { whole, head } = await pass(async () => {
      if (headsRead() > 5) throw new Error("The pass never ends.");
      await finishOther();
      finishOther = await holdOther();
      await openGame();
    });
    await finishOther();
    expect([whole, head.number, headsRead()]).to.deep.equal([true, firstHead, 2]);
  });

  it("a pass on a shorter, newer chain is not ended by a higher head of the chain that was left", async () => {
    const { pass, holdOther } = await startReplicas();
    const snapshot = await chain.rpc("evm_snapshot");
    await chain.rpc("anvil_mine", 10, 0);
    const finishOther = await holdOther();
    const { timestamp } = await latest();
    await chain.rpc("evm_revert", snapshot);
    await chain.rpc("evm_setNextBlockTimestamp", Number(timestamp) + 1);
    await openGame();

    const { head } = await pass(finishOther);
    expect(head.hash).to.equal((await latest()).hash);
  });
});
