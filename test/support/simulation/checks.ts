// What must be true, whatever went wrong. The games' plans say what is due, and the sequencer's record what happened.
import { expect } from "chai";
import { house, operator, players } from "../chain.ts";
import { sentBy } from "../faults.ts";
import { on } from "../proxy.ts";
import { isCalledOff, isSettled } from "./game.ts";

const RESENT_MESSAGES = 20;

/** A fault for the proxy, to stand first. It fails the run on bytes that are not in the database when they are sent. */
export function onlyStoredBytes({ stored, fail }) {
  const checked = new Set();
  return on("eth_sendRawTransaction", async (call, next) => {
    const { raw, hash } = sentBy(call);
    if (!checked.has(hash)) {
      const [attempt] = await stored.query(`select raw from attempts where hash = '${hash}'`).catch(fail);
      if (attempt?.raw !== raw) fail(new Error(`${hash} was broadcast, and is not stored.`));
      checked.add(hash);
    }
    return next(call);
  });
}

/** The payouts that a game's plan gives, as `{kind, wallet, amount}`. */
function payoutsOf(plan) {
  const { buyIn, seated, winner, refunded } = plan;
  const pot = buyIn * BigInt(seated.length);
  const settlement = [
    { kind: "prize", wallet: winner.address, amount: pot - pot / 10n },
    { kind: "fee", wallet: house.address, amount: pot / 10n },
  ];
  const refunds = refunded.map(({ address }) => ({ kind: "refund", wallet: address, amount: buyIn }));
  return [...(isSettled(plan) ? settlement : []), ...refunds];
}

export async function readBalances(chain) {
  const holders = [chain.address, ...[house, ...players].map(({ address }) => address)];
  return Object.fromEntries(await Promise.all(holders.map(async (holder) => [holder, await chain.balanceOf(holder)])));
}

/** Every wallet, and the escrow, has what the plans give it, to the unit. */
export async function checkMoney({ chain }, plans, balancesBefore) {
  const due = { ...balancesBefore };
  function move(from, to, amount) {
    due[from] -= amount;
    due[to] += amount;
  }
  for (const plan of plans) {
    for (const { address } of plan.depositors) move(address, chain.address, plan.buyIn);
    for (const { wallet, amount } of payoutsOf(plan)) move(chain.address, wallet, amount);
  }
  expect(await readBalances(chain), "the balances").to.deep.equal(due);
}

/** The oracle shows each game as it ended, and has kept each message that it acknowledged. */
export async function checkOracle({ replicas, stored, acknowledged }, plans) {
  const inWords = (payouts) => payouts.map(({ kind, wallet, amount }) => `${kind} ${wallet} ${amount}`).sort();
  let shown = 0;
  for (let after = ""; after !== undefined;) {
    const { games, next } = await replicas.ask({ path: `/v1/games?limit=100${after}` }, ({ status }) => status === 200);
    for (const { gameId, status, payouts, problem } of games) {
      const plan = plans[gameId - 1];
      const end = isSettled(plan) ? "settled" : isCalledOff(plan) ? "cancelled" : "awaiting_approval";
      expect([status, problem, inWords(payouts)], `game ${gameId}`).to.deep.equal([
        end,
        null,
        inWords(payoutsOf(plan)),
      ]);
    }
    shown += games.length;
    after = next === null ? undefined : `&after=${next}`;
  }
  expect(shown, "the games that are listed").to.equal(plans.length);

  const kept = new Set((await stored.query("select digest from messages")).map(({ digest }) => digest));
  expect(
    acknowledged.filter(({ digest }) => !kept.has(digest)),
    "lost messages",
  ).to.deep.equal([]);
  const stride = Math.ceil(acknowledged.length / RESENT_MESSAGES);
  for (const request of acknowledged.filter((_, i) => i % stride === 0))
    await replicas.ask(request, ({ status }) => status !== 503 && expect(status, request.path).to.equal(200));
}

/** A game's calls, in order. A refund can come at any time after the opening, so it is left out. */
function callsOf(plan) {
  return [
    "open",
    ...plan.relayed.map(() => "depositWithAuthorization"),
    ...(plan.end === "cancelled" ? [] : ["lock"]),
    ...(isSettled(plan) ? ["settle"] : []),
    ...(isCalledOff(plan) ? ["cancel"] : []),
  ];
}

/**
 * Each stored nonce is spent, and went to one call that was due, in its game's order. A call that is sent twice reverts,
 * so the only nonces that may come to nothing are those whose calls the players spoiled. Returns how many there were.
 */
export async function checkOperator({ chain, sequencer, stored, spoiledNonces }, plans) {
  const mined = sequencer.blocks.flatMap(({ transactions }) => transactions.filter(({ raw }) => raw));
  const nonces = await stored.query("select nonce from transactions order by nonce");
  expect(await chain.provider.getTransactionCount(operator.address), "the nonces spent").to.equal(mined.length);
  expect(
    nonces.map(({ nonce }) => Number(nonce)),
    "the nonces stored",
  ).to.deep.equal(mined.map(({ nonce }) => nonce));

  const wasted = mined.filter(({ hasSucceeded, nonce }) => !hasSucceeded && !spoiledNonces.has(nonce));
  const inWords = ({ nonce, call }) => `nonce ${nonce}: ${call.name} of game ${call.gameId}`;
  expect(wasted.map(inWords).join("; "), "transactions that failed with no cause").to.equal("");

  const succeeded = mined.filter(({ hasSucceeded }) => hasSucceeded);
  const byGame = Map.groupBy(succeeded, ({ call }) => call.gameId);
  for (const plan of plans) {
    const names = byGame.get(plan.gameId).map(({ call }) => call.name);
    expect(
      names.filter((name) => name !== "refundFor"),
      `the calls of game ${plan.gameId}`,
    ).to.deep.equal(callsOf(plan));
  }

  const recorded = await stored.query("select hash from outcomes where result = 'succeeded'");
  const [hashes, trueHashes] = [recorded, succeeded].map((rows) => new Set(rows.map(({ hash }) => hash)));
  expect([...hashes.symmetricDifference(trueHashes)], "successes that are recorded wrongly").to.deep.equal([]);
  return mined.length;
}
