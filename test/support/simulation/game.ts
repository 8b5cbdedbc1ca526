// One game, as its referee, its players and its approver play it. Tables are small, since seats only add signatures.
import { expect } from "chai";
import { ZeroHash } from "ethers";
import { approver, keyOf, players, referee, USDC } from "../chain.ts";
import { pick } from "../faults.ts";
import { resultOf, seatsOf, toJson } from "../messages.ts";
import { factOf } from "./sequencer.ts";

const ENDS = Object.entries({ won: 12, revised: 2, void: 2, cancelled: 3, unapproved: 1 }).flatMap(([end, weight]) =>
  Array(weight).fill(end),
);

export const isSettled = ({ end }) => end === "won" || end === "revised";
export const isCalledOff = ({ end }) => end === "void" || end === "cancelled";

/**
 * Beside those who are seated, a game may have a player whom the referee releases, one who gets no seat, one who
 * withdraws while the lock is in flight, and one who empties their wallet while their relayed deposit is in flight.
 */
export function planGame(gameId, random) {
  const free = [...players];
  const draw = () => free.splice(Math.floor(random() * free.length), 1)[0];
  const maybe = (chance) => (random() < chance ? draw() : undefined);
  const end = pick(random, ENDS);
  const seated = [draw(), draw(), maybe(0.1)].filter(Boolean);
  const [released, unseated] = [maybe(0.1), maybe(0.1)];
  const withdrawing = end === "cancelled" ? undefined : maybe(0.06);
  const depositors = [...seated, released, unseated, withdrawing].filter(Boolean);
  return {
    gameId,
    buyIn: USDC + BigInt(Math.floor(random() * 10)),
    end,
    seated,
    winner: end === "revised" ? seated.at(-1) : seated[0],
    released,
    withdrawing,
    emptied: gameId % 20n === 1n ? keyOf(`emptied wallet ${gameId}`) : undefined,
    depositors,
    relayed: depositors.filter(() => random() < 0.3),
    refunded: depositors.filter((wallet) => isCalledOff({ end }) || !seated.includes(wallet)),
  };
}

/** How many events a game leaves: its opening, its lock and its end, and each deposit and refund. */
export function countFacts({ end, depositors, refunded }) {
  const steps = end === "cancelled" || end === "unapproved" ? 2 : 3;
  return steps + depositors.length + refunded.length;
}

export class Game {
  /** What it waits for, and since when. */
  waiting;
  #world;
  #plan;

  constructor(world, plan) {
    [this.#world, this.#plan] = [world, plan];
  }

  async play() {
    const { buyIn, end, depositors, emptied, refunded } = this.#plan;
    await this.#send(referee, "Open", { buyIn });
    await this.#seen("Opened");
    await Promise.all([...depositors.map((wallet) => this.#deposit(wallet)), emptied && this.#relayAndEmpty(emptied)]);

    if (end === "cancelled") await this.#send(referee, "Cancel", { reason: "" });
    else await this.#finish(await this.#lock());
    if (end !== "unapproved") await this.#seen(isSettled(this.#plan) ? "Settled" : "Cancelled");
    for (const wallet of refunded) await this.#seen("Refunded", wallet);
  }

  async #wait(what, promise) {
    this.waiting = {
      what: `game ${this.#plan.gameId} waits for ${what}`,
      since: Date.now(),
      gamesDone: this.#world.counts.games,
    };
    return promise;
  }

  #seen(event, wallet) {
    const fact = factOf(event, this.#plan.gameId, wallet?.address);
    return this.#wait(fact, this.#world.sequencer.seen(fact));
  }

  #ask(request, isAnswer) {
    const onWait = ({ body }) => (this.waiting.answer = body.detail);
    return this.#wait(request.path, this.#world.replicas.ask(request, isAnswer, onWait));
  }

  /** A reorg or a node that lags can take a game back a step, so a 409 is waited out like a 503. */
  async #send(wallet, type, fields) {
    const request = this.#world.signer.message(wallet, type, { gameId: this.#plan.gameId, ...fields });
    await this.#ask(request, ({ status }) => status < 300);
    this.#world.acknowledged.push(request);
    return request.digest;
  }

  #call(wallet, contract, name, ...args) {
    const data = contract.interface.encodeFunctionData(name, args);
    return this.#world.sequencer.submit(wallet, { to: contract.target, data });
  }

  async #deposit(wallet) {
    const { chain, signer } = this.#world;
    const { gameId, buyIn, relayed, released, winner } = this.#plan;
    if (relayed.includes(wallet)) await this.#ask(signer.relay(wallet, gameId, buyIn), ({ status }) => status < 300);
    else this.#call(wallet, chain.escrow, "deposit", gameId);
    await this.#seen("Deposited", wallet);
    // One verdict a game is enough to meet every fault.
    if (wallet !== winner && wallet !== released) return;
    const { deposits } = await this.#awaitYes(wallet);
    if (wallet === released)
      await this.#send(referee, "Release", { wallet: wallet.address, depositTransaction: deposits[0].transactionHash });
  }

  #awaitYes({ address }) {
    const { sequencer, counts } = this.#world;
    const { gameId } = this.#plan;
    let { reorgs } = sequencer;
    return this.#ask({ path: `/v1/deposits/${address}?gameId=${gameId}` }, ({ status, body }) => {
      // An answer from before a reorg may be true of the chain that was left.
      const isSameChain = reorgs === sequencer.reorgs;
      reorgs = sequencer.reorgs;
      if (status !== 200) return false;
      counts.verdicts++;
      const minedIn = sequencer.facts.get(factOf("Deposited", gameId, address))?.blockNumber;
      if (!body.ok && isSameChain && Number(body.asOfBlock) >= minedIn) expect.fail(`a false no: ${toJson(body)}`);
      return body.ok;
    });
  }

  /** Resolves once the operator's call is in the pool and `spoil` has been mined ahead of it. */
  #spoil(name, wallet, spoil) {
    const fact = factOf(name, this.#plan.gameId, wallet?.address);
    return new Promise((resolve) => this.#world.traps.set(fact, () => resolve(spoil())));
  }

  async #relayAndEmpty(wallet) {
    const { chain, signer } = this.#world;
    const { gameId, buyIn } = this.#plan;
    const [friend] = players;
    await this.#wait("USDC", this.#call(friend, chain.usdc, "transfer", wallet.address, buyIn));
    let isEmptied = false;
    const emptying = this.#spoil("depositWithAuthorization", wallet, () => {
      isEmptied = true;
      return this.#call(wallet, chain.usdc, "transfer", friend.address, buyIn);
    });
    // Where a kill has cut off the answer, the request may be refused by the time that it is repeated.
    await this.#ask(signer.relay(wallet, gameId, buyIn), ({ status }) => status < 300 || isEmptied);
    await this.#wait(`the relay of ${wallet.address}`, emptying);
  }

  async #lock() {
    const { gameId, seated, withdrawing } = this.#plan;
    const seats = seatsOf(seated);
    if (withdrawing) {
      const withdraw = () => this.#call(withdrawing, this.#world.chain.escrow, "refund", gameId);
      const withdrawal = this.#spoil("lock", undefined, withdraw);
      await this.#send(referee, "Roster", { revision: 1, seats: seatsOf([...seated, withdrawing]) });
      await this.#wait("its first lock", withdrawal);
    }
    await this.#send(referee, "Roster", { revision: withdrawing ? 2 : 1, seats });
    await this.#seen("Locked");
    return seats;
  }

  async #finish(seats) {
    const { gameId, buyIn, end, winner } = this.#plan;
    const result = resultOf(gameId, seats, end === "void" ? { winners: [] } : {});
    let resultHash = await this.#send(referee, "Result", result);
    if (end === "revised") {
      await this.#send(approver, "Rejection", { resultHash, reason: "no" });
      resultHash = await this.#send(referee, "Result", { ...result, revision: 2, winners: [seats.at(-1).name] });
    }
    if (end === "void") await this.#send(approver, "Void", { resultHash: gameId % 2n ? resultHash : ZeroHash });
    if (!isSettled(this.#plan)) return;
    const pot = buyIn * BigInt(seats.length);
    const fee = pot / 10n;
    await this.#send(approver, "Settlement", { winners: [winner.address], prize: pot - fee, fee, resultHash });
  }
}
