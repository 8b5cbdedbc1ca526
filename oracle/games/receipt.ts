// The oracle writes a receipt with this, and a verifier writes it again from its own view of the chain.
import type { Address } from "viem";
import type { Signed } from "../protocol/messages.ts";
import { type Receipt, RECEIPT_VERSION } from "../protocol/receipt.ts";
import { sameMembers, stakedWallets } from "../protocol/seats.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import { unknownGame } from "./admission.ts";
import { type EscrowEvent, ledgerOf } from "./ledger.ts";
import { chainStatusAt } from "./status.ts";

const KINDS: Partial<Record<EscrowEvent["name"], Receipt["transactions"][number]["kind"]>> = {
  Opened: "open",
  Deposited: "deposit",
  Locked: "lock",
  Settled: "settle",
  Cancelled: "cancel",
  Refunded: "refund",
};

export interface ReceiptFacts extends Deployment {
  token: Address;
  gameId: bigint;
  /** The game's events and every `Rotated`, each in their order. */
  events: EscrowEvent[];
  messages: Signed[];
  /** The chain's time, which decides whether the game has expired. */
  timestamp: number;
}

export function receiptOf({ chainId, escrow, token, gameId, events, messages, timestamp }: ReceiptFacts): Receipt {
  const ledger = ledgerOf(events);
  const game = ledger.games.get(gameId);
  const open = messages.find((signed) => signed.type === "Open");
  const terms = game ?? (open && { referee: open.signer, buyIn: open.message.buyIn });
  if (!terms) throw unknownGame(gameId);

  const tables = messages.filter((signed) => signed.type === "Roster" || signed.type === "Result");
  // Nothing proves the order of the messages, so the chain picks the table where it can.
  const table =
    tables.find(({ digest }) => digest === game?.resultHash) ??
    tables.findLast(({ message }) => sameMembers(stakedWallets(message.seats), game?.seated ?? []));
  const seats = table?.message.seats;
  const calls = new Map(events.filter(({ name }) => KINDS[name]).map((event) => [event.serial, event]));

  return {
    version: RECEIPT_VERSION,
    chainId,
    escrow,
    token,
    gameId,
    referee: terms.referee,
    buyIn: terms.buyIn,
    status: game ? chainStatusAt(game, timestamp) : "opening",
    pot: game?.pot ?? 0n,
    resultHash: game?.resultHash ?? null,
    deposits: events.flatMap((event) =>
      event.name === "Deposited"
        ? { wallet: event.wallet, amount: event.amount, transactionHash: event.transactionHash }
        : [],
    ),
    payouts: ledger.payouts.map(({ kind, wallet, amount, credited, transactionHash }) => ({
      kind,
      name: (kind !== "fee" && seats?.find((seat) => seat.wallet === wallet)?.name) || null,
      wallet,
      amount,
      credited,
      transactionHash,
    })),
    messages,
    transactions: [...calls.values()].flatMap(({ name, transactionHash }) => {
      const kind = KINDS[name];
      return kind ? { kind, hash: transactionHash } : [];
    }),
    keys: events.flatMap((event) =>
      event.name === "Rotated"
        ? { operator: event.operator, approver: event.approver, transactionHash: event.transactionHash }
        : [],
    ),
  };
}
