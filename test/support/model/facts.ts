// Signed messages and a game's facts, without keys or a database. games/ takes a message's signer as checked.
import { createHash } from "node:crypto";
import { ZeroAddress, ZeroHash } from "ethers";
import { ledgerOf } from "../../../oracle/games/ledger.ts";
import { toJson } from "../messages.ts";
import { APPROVER, Contract, OPERATOR, REFEREE, WALLETS } from "./contract.ts";

export const GAME = 7n;
export const BUY_IN = 1_000_001n;
export const LIMITS = { minBuyIn: 10n, maxBuyIn: BUY_IN };

export const nameOf = (wallet) => `P${Number(wallet)}`;
export const seatsOf = (wallets) => [
  ...wallets.map((wallet) => ({ name: nameOf(wallet), kind: "player", wallet })),
  { name: "BOT", kind: "house", wallet: ZeroAddress },
];

function signed(type, fields, signer) {
  const message = { gameId: GAME, ...fields };
  const digest = `0x${createHash("sha256")
    .update(toJson([type, message]))
    .digest("hex")}`;
  return { type, message, digest, signature: "0x5160", signer };
}

export const open = (buyIn = BUY_IN) => signed("Open", { buyIn }, REFEREE);
export const release = (wallet, depositTransaction) => signed("Release", { wallet, depositTransaction }, REFEREE);
export const roster = (wallets, revision = 1) => signed("Roster", { revision, seats: seatsOf(wallets) }, REFEREE);
export const cancel = () => signed("Cancel", { reason: "" }, REFEREE);
export const voiding = (resultHash = ZeroHash, by = APPROVER) => signed("Void", { resultHash }, by);
export const rejection = (resultHash, by = APPROVER) => signed("Rejection", { resultHash, reason: "No" }, by);

export function result(wallets, winners, revision = 1, changes = {}) {
  const table = { revision, rules: "any", seats: seatsOf(wallets), winners: winners.map(nameOf), ballots: [] };
  return signed("Result", { ...table, transcriptHash: ZeroHash, transcriptUri: "", ...changes }, REFEREE);
}

/** The approval of a result with a winner, unless `changes` spoil it. */
export function settlement({ message: { seats, winners }, digest }, by = APPROVER, changes = {}) {
  const pot = BUY_IN * BigInt(seats.length - 1);
  const paid = seats.filter(({ name }) => winners.includes(name)).map(({ wallet }) => wallet);
  const payout = { winners: paid.sort(), prize: pot - pot / 10n, fee: pot / 10n, resultHash: digest };
  return signed("Settlement", { ...payout, ...changes }, by);
}

export const withdrawal = (revision) => ({
  cause: `lock:${revision}`,
  code: "not_a_depositor",
  detail: "",
  wallets: [],
});

export function factsOf(contract, messages = [], failures = []) {
  const { games, deposits } = ledgerOf(contract.events);
  const { serial: block, now: timestamp, approver } = contract;
  return {
    gameId: GAME,
    escrow: { block, timestamp, safeBlock: 0, finalizedBlock: 0, operator: OPERATOR, approver },
    chain: games.get(GAME),
    deposits: [...deposits.values()].sort((a, b) => a.serial - b.serial),
    messages: [...messages],
    withdrawals: [],
    failures: [...failures],
  };
}

// One game for the tables: A, B and C deposit, in calls 3 to 5. A and B are seated, and A wins.
export const [A, B, C, D] = WALLETS;
export const ROSTER = roster([A, B]);
export const RESULT = result([A, B], [A]);
export const SETTLEMENT = settlement(RESULT);

/** A contract on which that game has the status `stage`, and on which `more` has then been done. */
export function onChain(stage, more = () => {}) {
  const contract = new Contract();
  if (stage !== "none") contract.open(GAME, BUY_IN);
  for (const wallet of [A, B, C]) contract.deposit(GAME, wallet);
  if (stage !== "open") contract.lock(GAME, [A, B]);
  if (stage === "settled") contract.settle(GAME, [A], RESULT.digest);
  if (stage === "cancelled") contract.cancel(GAME);
  if (stage === "expired") contract.now = contract.games.get(GAME).deadline + 1;
  more(contract);
  return contract;
}
