// The plan, left to run a model of a database and a chain through bursts and faults.
import { expect } from "chai";
import * as fc from "fast-check";
import { byUrgency } from "../../oracle/games/work.ts";
import { replacementsFor } from "../../oracle/sender/fees.ts";
import { Flights } from "../../oracle/sender/flights.ts";
import { plan } from "../../oracle/sender/plan.ts";
import { Quotes } from "../../oracle/sender/quotes.ts";
import { holds, pick, steps } from "../support/model/properties.ts";
import { callOf, GAS, NOW } from "../support/situations.ts";

const BLOCK_MS = 500;
const CEILING = 10n ** 9n;
const KINDS = ["settle", "lock", "refund", "deposit", "deposit", "deposit"];

/** A node that holds `cap` of the operator's transactions, and mines them in order while they bid enough. */
function newNode(cap) {
  const node = {
    pool: new Map(),
    mined: [],
    block: 1,
    baseFee: 10n,
    send(transaction) {
      const { nonce } = transaction;
      if (nonce < node.mined.length) return undefined;
      const hasRoom = node.pool.size < cap || node.pool.has(nonce) || nonce === node.mined.length;
      if (!hasRoom) return { kind: "full" };
      node.pool.set(nonce, transaction.attempts.at(-1));
    },
    mine() {
      node.block += 1;
      while (BigInt(node.pool.get(node.mined.length)?.maxFeePerGas ?? -1) >= node.baseFee) {
        node.pool.delete(node.mined.length);
        node.mined.push(node.block);
      }
    },
  };
  return node;
}

function newWorld({ window, cap, balance }) {
  const node = newNode(cap);
  const [wanted, transactions, outcomes] = [[], [], []];
  let now = NOW;
  let flights = new Flights(window, now);
  let quotes = new Quotes();
  let epoch = 0;

  const cursor = () => ({ epoch, head: { number: node.block, hash: `${node.block}`, baseFee: node.baseFee } });
  const purse = () => ({ noncesSpent: node.mined.length, balance, tip: 1n });
  const inFlight = () => transactions.slice(outcomes.length);
  const due = () => wanted.filter((call) => !transactions.slice(0, outcomes.length).some((one) => one.call === call));
  const attempt = (nonce, fees) => ({ ...fees, hash: `${nonce} ${now}`, signedAt: now, signedAtBlock: node.block });

  function broadcast(some) {
    const front = Math.max(outcomes.length, flights.view?.noncesSpent ?? 0);
    const sends = some.map((transaction) => flights.sending(transaction, front, now));
    some.forEach((transaction, i) => flights.answered(sends[i], node.send(transaction), front, now));
  }

  function checkCommitment({ estimates, nonce, fees }) {
    const calls = estimates.map(({ call }) => call);
    expect(nonce, "the next nonce").to.equal(transactions.length);
    expect(calls, "the order").to.deep.equal(calls.toSorted(byUrgency));

    const unmined = transactions.slice(node.mined.length);
    const kinds = [...unmined, ...calls].map(({ kind }) => kind);
    const relays = kinds.filter((kind) => kind === "deposit").length;
    // A reorg puts back more than the window holds, but then nothing is started.
    expect(kinds.length, "the window").to.be.at.most(window);
    if (calls.at(-1).kind === "deposit") expect(relays, "the relays' share").to.be.at.most(Math.max(window * 0.75, 1));

    const costs = unmined
      .map(({ attempts }) => attempts.at(-1).maxFeePerGas)
      .concat(calls.map(() => fees.maxFeePerGas));
    const pledged = costs.reduce((sum, fee) => sum + fee * BigInt(GAS), 0n);
    if (costs.length > 1) expect(pledged <= balance, "the balance covers them").to.equal(true);

    const ahead = inFlight().map(({ call }) => call);
    for (const call of calls) {
      const stepsAhead = ahead.filter(({ gameId, kind }) => gameId === call.gameId && kind !== "deposit");
      expect(stepsAhead, "steps of its game that have no outcome").to.deep.equal([]);
      ahead.push(call);
    }
  }

  const perform = {
    look() {
      flights.saw({ cursor: cursor(), noncesSpent: node.mined.length, readAt: now }, inFlight()[0]?.nonce, now);
      flights.lastLook = { startedAt: now, endedAt: now };
    },
    count: () => (flights.lastCount = { noncesSpent: node.mined.length, askedAt: now }),
    quote({ calls }) {
      const estimates = calls.map((call) => ({ call, gas: GAS }));
      quotes.answer(quotes.ask(calls, now), estimates, purse(), now);
    },
    commit(commitment) {
      checkCommitment(commitment);
      const signed = commitment.estimates.map(({ call, gas }, i) => {
        const nonce = commitment.nonce + i;
        return { ...call, call, nonce, gas, createdAt: now, attempts: [attempt(nonce, commitment.fees)] };
      });
      transactions.push(...signed);
      quotes.forgetLanesOf(signed);
      broadcast(signed);
    },
    broadcast: (action) => broadcast(action.transactions),
    report: (action) => (action.broadcast.isReported = true),
    replace(action) {
      const bids = replacementsFor(action.transactions, inFlight(), { ...purse(), ...node, ceiling: CEILING });
      for (const { transaction, fees } of bids) transaction.attempts.push(attempt(transaction.nonce, fees));
      broadcast(bids.map(({ transaction }) => transaction));
    },
    resolve(action) {
      for (const { nonce } of action.transactions) outcomes.push({ nonce, blockNumber: node.mined[nonce] });
      expect(outcomes.length, "outcomes").to.be.at.most(node.mined.length);
      flights.forgetThrough(outcomes.length - 1);
    },
  };

  function planOnce() {
    const stored = { cursor: cursor(), inFlight: inFlight(), due: due().sort(byUrgency), lastOutcome: outcomes.at(-1) };
    const pacing = { isDeferred: () => false };
    const constants = { pacing, maxFeePerGas: CEILING, blockMs: BLOCK_MS };
    const { actions, waitMs } = plan({ ...constants, stored, view: flights.view, quotes, flights, syncedAt: now, now });
    expect(waitMs).to.be.within(1, 1_000);
    for (const action of actions) perform[action.kind](action);
    return actions.length;
  }

  return {
    wanted,
    transactions,
    isDone: () => due().length === 0,
    passBlock() {
      for (let plans = 0; plans < 5 && planOnce() > 0; plans++) now += 1;
      now += BLOCK_MS;
      node.mine();
    },
    events: [
      function burst(size, n) {
        for (let i = 0; i < size % 20; i++) {
          const call = callOf((n + i) % 8, pick(KINDS, n + i * size), `wallet${(n * i) % 10}`);
          wanted.push({ ...call, cause: `${call.cause}:${wanted.length}` });
        }
      },
      function loss(every) {
        for (const nonce of node.pool.keys()) if (nonce % ((every % 3) + 1) === 0) node.pool.delete(nonce);
      },
      (n) => (node.baseFee = BigInt(10 + (n % 90))),
      function restart() {
        [flights, quotes] = [new Flights(window, now), new Quotes()];
      },
      function reorg(depth) {
        node.mined = node.mined.filter((block) => block <= node.block - 1 - (depth % 4));
        outcomes.splice(node.mined.length);
        epoch += 1;
        flights.doubt(now);
        quotes.forgetAll();
      },
    ],
  };
}

const setUps = fc.record({
  window: fc.constantFrom(1, 4, 16, 256),
  cap: fc.constantFrom(1, 3, 16, Infinity),
  balance: fc.constantFrom(10n ** 8n, 10n ** 18n),
});

holds(
  "through losses, fee spikes, restarts and reorgs, the plan keeps its limits, and gets each call mined once",
  fc.tuple(setUps, steps(12)),
  ([setUp, history]) => {
    const world = newWorld(setUp);
    for (const [which, a, b] of history) {
      pick([world.events[0], ...world.events], which)(a, b);
      world.passBlock();
    }
    // A minute to get over the last fault, and then a few blocks for each call.
    const limit = 120 + 3 * world.wanted.length;
    for (let blocks = 0; blocks < limit && !world.isDone(); blocks++) world.passBlock();
    expect(world.isDone(), "all are mined").to.equal(true);
    expect(world.transactions.map(({ call }) => call)).to.have.members(world.wanted);
  },
);
