// One game at an oracle, as a state machine that is written from the docs. It stores its status and changes it step by
// step, where games/ derives the status from the facts. Only the model decides what is taken and what is sent.
import { ZeroHash } from "ethers";
import { address, Contract, hash, REFEREE, WALLETS } from "./contract.ts";
import * as say from "./facts.ts";
import { BUY_IN, factsOf, GAME } from "./facts.ts";
import { pick, steps, subset } from "./properties.ts";

const UNDECIDED = ["awaiting_approval", "rejected"];

class Game {
  contract = new Contract();
  messages = [];
  failures = [];
  /** How far the referee has come. */
  phase = "none";
  /** The status that an approval or a Void gives, until a rotation takes it back. */
  decision;
  isCancelledByReferee = false;
  revisions = { Roster: 0, Result: 0 };
  table = [];
  result;
  /** The transaction of each deposit that is in the escrow, and those of the released ones. */
  deposits = new Map();
  released = new Set();
  /** The message of the latest step, the facts that it met, and whether it was taken. */
  offer;

  get status() {
    const onChain = this.contract.status(GAME);
    if (["settled", "cancelled", "expired"].includes(onChain)) return onChain;
    return this.isCancelledByReferee ? "cancelling" : (this.decision ?? this.phase);
  }

  isIn = (...statuses) => statuses.includes(this.status);
  isReleased = (wallet) => this.released.has(this.deposits.get(wallet));
  canSit = (wallet) => this.contract.stakeOf(GAME, wallet) === "held" && !this.isReleased(wallet);

  /** The calls that the operator should send, as a function's name and its arguments. */
  get due() {
    const { contract, status } = this;
    if (status === "none") return [];
    if (contract.status(GAME) === "none") return [["open", GAME, BUY_IN, REFEREE]];
    const calls = [];
    if (status === "locking") calls.push(["lock", GAME, this.table]);
    if (status === "cancelling") calls.push(["cancel", GAME]);
    if (status === "settling") {
      const { message, signature } = say.settlement(this.result);
      calls.push(["settle", GAME, message.winners, this.result.digest, signature]);
    }
    const mayStay = (wallet) => contract.status(GAME) === "open" && !this.isReleased(wallet);
    const leaving = [...this.deposits.keys()].filter((wallet) => contract.refundable(GAME, wallet) && !mayStay(wallet));
    return leaving.length > 0 ? [...calls, ["refundFor", GAME, leaving]] : calls;
  }

  /** Puts a message to the oracle. Returns whether it is new and taken. */
  post(signed, taken) {
    const isRepeat = this.messages.some(({ digest, signer }) => digest === signed.digest && signer === signed.signer);
    // A game that has ended takes the messages that a restored database lacks. The tables cover those.
    if (isRepeat || this.isIn("settled", "cancelled")) return false;
    this.offer = { signed, taken, facts: factsOf(this.contract, this.messages, this.failures) };
    if (taken) this.messages.push(signed);
    return taken;
  }

  refund(wallets) {
    if (!this.contract.refundFor(GAME, wallets)) return;
    for (const wallet of wallets) this.deposits.delete(wallet);
  }
}

/** One time in six, a move is made wrongly. */
const errs = (n) => n % 6 === 5;

/** Each takes the game, a number that says whether it errs, and a number to choose with. */
const MOVES = {
  open(game, e) {
    if (game.post(say.open(errs(e) ? BUY_IN + 1n : BUY_IN), !errs(e))) game.phase = "opening";
  },
  deposit(game, _, n) {
    for (const wallet of subset(WALLETS, n))
      if (game.contract.deposit(GAME, wallet)) game.deposits.set(wallet, hash(game.contract.serial));
  },
  withdraw: (game, _, n) => game.refund([pick(WALLETS, n)]),
  release(game, e, n) {
    const wallet = pick(WALLETS, n);
    const transaction = errs(e) ? undefined : game.deposits.get(wallet);
    const taken = game.isIn("open") && Boolean(transaction);
    if (game.post(say.release(wallet, transaction ?? hash(999)), taken)) game.released.add(transaction);
  },
  roster(game, e, n) {
    const table = subset(errs(n) ? WALLETS : [...game.deposits.keys()], n | 1);
    if (table.length === 0) return;
    const revision = errs(e) ? 1 : game.revisions.Roster + 1;
    const taken = game.isIn("open") && revision > game.revisions.Roster && table.every(game.canSit);
    if (!game.post(say.roster(table, revision), taken)) return;
    Object.assign(game, { phase: "locking", table }).revisions.Roster = revision;
  },
  result(game, e, n) {
    const seated = errs(n) || game.table.length === 0 ? WALLETS : game.table.toReversed();
    const revision = errs(e) ? 1 : game.revisions.Result + 1;
    const fits = seated.length === game.table.length;
    const taken = game.isIn("locked", ...UNDECIDED) && revision > game.revisions.Result && fits;
    const result = say.result(seated, subset(seated, n), revision);
    if (!game.post(result, taken)) return;
    Object.assign(game, { phase: "awaiting_approval", result }).revisions.Result = revision;
  },
  approve(game, e, n) {
    const results = game.messages.filter(({ type }) => type === "Result");
    const result = (errs(n) ? results[0] : game.result) ?? say.result(WALLETS, WALLETS);
    const { approver } = game.contract;
    const isVoid = result.message.winners.length === 0;
    const isSpoilt = errs(e) && !isVoid;
    const approval = isVoid
      ? say.voiding(result.digest, approver)
      : say.settlement(result, approver, isSpoilt ? { fee: 0n } : {});
    const taken = game.isIn(...UNDECIDED) && result === game.result && !isSpoilt;
    if (game.post(approval, taken)) game.decision = isVoid ? "cancelling" : "settling";
  },
  reject(game, e) {
    const resultHash = errs(e) || !game.result ? hash(999) : game.result.digest;
    const taken = game.isIn(...UNDECIDED) && !errs(e);
    if (game.post(say.rejection(resultHash, game.contract.approver), taken)) game.phase = "rejected";
  },
  cancel(game) {
    if (game.post(say.cancel(), game.isIn("opening", "open", "locking"))) game.isCancelledByReferee = true;
  },
  void(game) {
    const taken = game.isIn("open", "locking", "locked", ...UNDECIDED);
    if (game.post(say.voiding(ZeroHash, game.contract.approver), taken)) game.decision = "cancelling";
  },
  rotate(game) {
    game.contract.rotate(address(100 + game.contract.serial));
    game.decision = undefined;
  },
  /** To the game's last second, or now and then past it. */
  wait({ contract }, e) {
    const deadline = contract.games.get(GAME)?.deadline ?? 0;
    contract.now = Math.max(contract.now, deadline + (e % 3 === 2 ? 1 : 0));
  },
  send(game, _, n) {
    const [name, ...args] = pick(game.due, n) ?? [];
    if (!name) return;
    if (name === "refundFor") return game.refund(args[1]);
    const succeeded = game.contract[name](...args);
    if (name === "open") game.phase = "open";
    if (name === "lock") game.phase = succeeded ? "locked" : "open";
    // Only a withdrawal can make a call that is due revert.
    if (!succeeded && name !== "lock") throw new Error(`The model's ${name} reverted.`);
    if (!succeeded) game.failures.push(say.withdrawal(game.revisions.Roster));
  },
};

/** Two moves in three are one of these, so that games get somewhere. */
const LIKELY = {
  none: ["open"],
  opening: ["send"],
  open: ["deposit", "deposit", "roster", "roster", "release", "send"],
  locking: ["send", "send", "withdraw"],
  locked: ["result"],
  awaiting_approval: ["approve", "approve", "reject", "result"],
  rejected: ["approve", "result"],
  settling: ["send", "rotate"],
  cancelling: ["send", "rotate"],
};

/** What is so after a step: the facts for games/ to work on, and what the model expects of it. */
function momentOf(game) {
  const { contract, messages, failures, status, due, offer, table, isCancelledByReferee } = game;
  return {
    facts: factsOf(contract, messages, failures),
    seatable: status === "open" ? WALLETS.filter(game.canSit) : [],
    resultHash: game.result?.digest,
    ...{ status, due, offer, table, isCancelledByReferee },
  };
}

/** Games, each as its `moments` from its Open on, its `offers` of a message, and the `contract` at its end. */
export const plays = steps(60).map((list) => {
  const game = new Game();
  const moments = list.map(([move, e, n]) => {
    const likely = move % 3 === 2 ? undefined : LIKELY[game.status];
    game.offer = undefined;
    MOVES[pick(likely ?? Object.keys(MOVES), Math.floor(move / 3))](game, e, n);
    return momentOf(game);
  });
  return {
    contract: game.contract,
    moments: moments.filter(({ status }) => status !== "none"),
    offers: moments.flatMap(({ offer }) => offer ?? []),
  };
});
