// Whether the operator takes on a player's signed request for a deposit back. It pays the gas, so the relay's caps hold.
// A deposit that the relay itself brought is the exception: its owner may have no ETH, so it waits, and meets no cap.
import { size } from "viem";
import { formatTime } from "../protocol/dates.ts";
import { RELAYED_STAY_MINUTES, type SignedWithdrawal } from "../protocol/exits.ts";
import { Problem } from "../protocol/problems.ts";
import { unknownGame } from "./admission.ts";
import { depositOf, type GameFacts, depositStateOf, termsOf } from "./facts.ts";
import {
  capOnGas,
  capped,
  hasTransaction,
  RELAY_SIGNATURE_BYTES,
  type RelayCaps,
  type RelayFacts,
  RELAYS_PER_WALLET,
} from "./relay.ts";
import type { Deposit } from "./ledger.ts";
import { statusOf } from "./status.ts";

/** Whether there is nothing to do for it: this very request was taken on, or the deposit is going back already. */
export function isRepeatWithdrawal(game: GameFacts, { message, digest }: SignedWithdrawal): boolean {
  if (game.withdrawals.some((held) => held.digest === digest)) return true;
  const deposit = depositOf(game, message.wallet);
  if (deposit?.transactionHash !== message.depositTransaction) return false;
  return ["released", "withdrawn", "refunded"].includes(depositStateOf(game, deposit));
}

/** Throws the problem that refuses a new request, if there is one. Its signature is checked elsewhere. `now` is in seconds. */
export function admitWithdrawal(
  facts: RelayFacts,
  { message, signature }: SignedWithdrawal,
  caps: RelayCaps,
  now: number,
): void {
  const { game } = facts;
  const { gameId, wallet, depositTransaction } = message;
  if (!termsOf(game)) throw unknownGame(gameId);
  requireOpen(game);

  const deposit = depositOf(game, wallet);
  if (deposit?.status !== "held")
    throw new Problem("not_a_depositor", `Game ${gameId} holds no deposit from ${wallet}.`, {
      wallets: [wallet],
      hint: "Check the game's id and the wallet.",
    });
  if (deposit.transactionHash !== depositTransaction) {
    const detail = `The deposit that ${wallet} holds was made in ${deposit.transactionHash}, not in ${depositTransaction}.`;
    throw new Problem("conflict", detail, { hint: "A Withdrawal names one deposit. Sign one for this deposit." });
  }
  if (size(signature) > RELAY_SIGNATURE_BYTES) {
    const detail = `The signature has ${size(signature)} bytes, and the relay pays for ${RELAY_SIGNATURE_BYTES} at most.`;
    throw new Problem("relay_too_costly", detail, { hint: OWN_REFUND });
  }

  const own = game.withdrawals.filter((held) => held.message.wallet === wallet).length;
  // The caps counted that transaction. So with one withdrawal for it, they still bound what the operator spends.
  const wasLetIn = facts.relays.some((relay) => relay.wallet === wallet && hasTransaction(relay));
  if (wasLetIn && own === 0) return requireStayOver(deposit, now);

  const cap = own >= RELAYS_PER_WALLET ? capped(own, "withdrawals for one wallet in one game") : capOnGas(facts, caps);
  if (cap) throw new Problem(cap.code, cap.message, { hint: OWN_REFUND });
}

/** Without the wait, one buy-in that is passed round fresh wallets would spend the relay's day in minutes, for nothing. */
function requireStayOver({ timestamp }: Deposit, now: number): void {
  const notBefore = timestamp + RELAYED_STAY_MINUTES * 60;
  if (now >= notBefore) return;
  const minute = formatTime(Math.ceil(notBefore / 60) * 60);
  const detail = `The relay takes a deposit back ${RELAYED_STAY_MINUTES} minutes after it brought it. Ask again at ${minute}.`;
  throw new Problem("withdrawal_too_soon", detail, { notBefore: String(notBefore) });
}

export const OWN_REFUND =
  "Call refund(gameId) on the escrow, which needs a little ETH, or ask the referee to release you. A deposit with no seat also goes back once its game is locked.";

function requireOpen(game: GameFacts): void {
  const gameStatus = statusOf(game);
  if (gameStatus === "open") return;
  const detail = `Game ${game.gameId} is ${gameStatus}, and a deposit is withdrawn only while it is open.`;
  const hint = "Every deposit with no seat goes back by itself now. A seated one does if the game is called off.";
  throw new Problem("wrong_status", detail, { gameStatus, hint });
}
