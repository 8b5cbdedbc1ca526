// The loop that takes the readings behind the metrics and the alerts. A round makes one RPC call, so the three readings
// of the chain go one a round, and rounds are two of the index's beats apart: on Base, that is at most two calls a minute.
import { once } from "node:events";
import { balanceOf } from "../escrow/usdc/token.ts";
import { alertsAbout, DAY_SECONDS } from "../feed/notices.ts";
import { printable } from "../protocol/text.ts";
import { explain } from "../rpc/errors.ts";
import { type Cursor, escrowState, readCursor } from "../store/cursor.ts";
import { readFactsOfAll } from "../store/facts.ts";
import { sumReturned } from "../store/returns.ts";
import { findGamesWithWork } from "../store/search.ts";
import { readInFlight } from "../store/transactions.ts";
import { countPendingDeliveries, findGamesNearAnEnd, readOwed } from "../store/watch.ts";
import { alertsOf, type Readings } from "./alerts.ts";
import type { Running } from "./context.ts";
import { ForeignTransactions } from "./foreign.ts";

export class Watch {
  readonly readings: Readings = { foreign: {}, games: [], failures: 0 };
  /** In wei. */
  readonly lowGas: bigint;

  readonly #oracle: Running;
  readonly #startedAt = Date.now();
  /** Set while this oracle holds the escrow's operator key. */
  #foreign: ForeignTransactions | undefined;
  /** The nonces that were in flight in the last round. */
  #inFlight = new Set<number>();
  #raised = new Set<string>();
  #complaint = "";

  constructor(oracle: Running, lowGas: bigint) {
    this.#oracle = oracle;
    this.lowGas = lowGas;
    oracle.indexer.on("synced", ({ head }) => (this.readings.head = head));
  }

  /** How old the index's view is. A local chain makes blocks only when it has to, so there the head's age is no lag. */
  lagMs(): number {
    const { chain, indexer } = this.#oracle;
    const { head } = this.readings;
    if (!head) return Date.now() - this.#startedAt;
    return Date.now() - Math.min(indexer.syncedAt, chain.network.name === "local" ? Infinity : head.timestamp * 1000);
  }

  async run(signal: AbortSignal): Promise<void> {
    const pauseMs = 2 * this.#oracle.chain.network.pollMs;
    const ofChain = [() => this.#checkFunds(), (at: Cursor) => this.#readGas(at), (at: Cursor) => this.#readNonce(at)];
    for (let next = -1; !signal.aborted;) {
      // Nodes soon prune a block's state, so the chain is read just after a pass, while the index's head is new.
      const cursor = await this.#nextPass(pauseMs, signal);
      await this.#attempt(() => this.#readDatabase(), signal);
      if (cursor) {
        await this.#attempt(() => this.#readCalls(cursor), signal);
        // The first round takes them all, so that no metric is missing for long.
        const due = ofChain.filter((_, i) => next < 0 || i === next);
        for (const read of due) await this.#attempt(() => read(cursor), signal);
        next = (next + 1) % ofChain.length;
      }
      await this.#raise();
      await this.#oracle.clock.sleep(pauseMs, signal).catch(() => {});
    }
  }

  async #nextPass(patienceMs: number, signal: AbortSignal): Promise<Cursor | undefined> {
    const done = new AbortController();
    const passed = once(this.#oracle.indexer, "synced", done).then(([cursor]) => cursor as Cursor);
    const late = this.#oracle.clock.sleep(patienceMs, AbortSignal.any([signal, done.signal])).then(() => undefined);
    return Promise.race([passed, late])
      .catch(() => undefined)
      .finally(() => done.abort());
  }

  /** One reading that fails must not stop the others. */
  async #attempt(read: () => Promise<void>, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    await read().catch((error: unknown) => {
      if (signal.aborted) return;
      this.readings.failures += 1;
      const reason = explain(error);
      if (reason !== this.#complaint) this.#oracle.log.warn({ reason }, "the watch missed a reading");
      this.#complaint = reason;
    });
  }

  #readDatabase(): Promise<void> {
    const { readings } = this;
    return this.#oracle.store.read(async (db) => {
      readings.webhooksPending = await countPendingDeliveries(db);
      const cursor = await readCursor(db);
      if (!cursor.whole) return;

      // A restart or a reorg puts an old transaction back in flight for a moment, so it counts from its second sighting.
      const inFlight = await readInFlight(db, cursor.operator);
      const [first] = inFlight;
      readings.waiting = first && { ...first, ms: this.#inFlight.has(first.nonce) ? Date.now() - first.createdAt : 0 };
      this.#inFlight = new Set(inFlight.map(({ nonce }) => nonce));

      const escrow = escrowState(cursor);
      const nearAnEnd = await findGamesNearAnEnd(db, escrow.timestamp, DAY_SECONDS);
      const gameIds = new Set([...nearAnEnd, ...(await findGamesWithWork(db, escrow))]);
      const games = await readFactsOfAll(db, [...gameIds], escrow);
      readings.games = games.flatMap((facts) => alertsAbout(facts, Date.now()));
    });
  }

  async #readCalls(cursor: Cursor): Promise<void> {
    const holdsKey = this.#oracle.key?.address === cursor.operator;
    if (holdsKey) this.#foreign ??= await ForeignTransactions.follow(this.#oracle, cursor.operator, cursor);
    // The rotation that takes the key away is the last call to be reported.
    const finding = await this.#foreign?.inEscrow(cursor);
    if (finding) this.readings.foreign.escrow = finding;
    if (!holdsKey) this.#foreign = this.readings.gas = undefined;
  }

  async #readNonce(cursor: Cursor): Promise<void> {
    const finding = await this.#foreign?.inNonces(cursor);
    if (finding) this.readings.foreign.nonce = finding;
  }

  async #readGas({ operator, head }: Cursor): Promise<void> {
    if (this.#oracle.key?.address !== operator) return;
    const wei = await this.#oracle.chain.client.getBalance({ address: operator, blockHash: head.hash });
    this.readings.gas = { operator, wei };
  }

  /** A refund that the index has missed looks just like a shortfall, so that is ruled out first. */
  async #checkFunds(): Promise<void> {
    let funds = await this.#readFunds();
    try {
      const isShort = funds && funds.balance < funds.owed;
      if (isShort && (await this.#oracle.indexer.mend())) funds = await this.#readFunds();
    } finally {
      this.readings.funds = funds ?? this.readings.funds;
    }
  }

  /** The debts come from one snapshot, and the balance from that snapshot's block by its hash, so no lag can part them. */
  async #readFunds(): Promise<Readings["funds"]> {
    const { chain, store, setup, deployment } = this.#oracle;
    const { whole, head, owed, returned } = await store.read(async (db) => ({
      ...(await readCursor(db)),
      owed: await readOwed(db),
      returned: await sumReturned(db, setup.token),
    }));
    if (!whole) return undefined;
    const balance = await balanceOf(chain, setup.token, deployment.escrow, head.hash);
    return { block: head.number, balance, owed, returned };
  }

  /** Logs each alert when it begins. It is queued each round, in case the database was down: the outbox drops repeats. */
  async #raise(): Promise<void> {
    const holding = new Set<string>();
    this.readings.isSignerFailing = this.#oracle.key?.isFailing;
    for (const alert of alertsOf(this.readings, this.lagMs(), this.lowGas, Date.now())) {
      const { code, cause, gameId, text } = alert;
      const key = `${code} ${cause} ${gameId}`;
      holding.add(key);
      if (!this.#raised.has(key))
        this.#oracle.log.warn({ alert: code, cause, gameId: gameId?.toString() }, printable(text));
      // The notifier finds the alerts about games by itself.
      if (gameId === undefined) await this.#oracle.alert(alert);
    }
    this.#raised = holding;
  }
}
