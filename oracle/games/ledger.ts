// The escrow's events, and the books that follow from them.
import type { Address, Hex } from "viem";
import type { Return } from "../protocol/returns.ts";
import { shareOf } from "../rules/payout.ts";

/** Where an event stands on the chain. `serial` is that of the `Activity` that ends its call. */
export interface Place {
  serial: number;
  blockNumber: number;
  blockHash: Hex;
  logIndex: number;
  timestamp: number;
  transactionHash: Hex;
}

export type EscrowEvent = Place &
  (
    | { name: "Opened"; gameId: bigint; referee: Address; buyIn: bigint; deadline: bigint }
    | { name: "Deposited" | "Refunded"; gameId: bigint; wallet: Address; amount: bigint }
    | { name: "Locked"; gameId: bigint; seated: Address[]; pot: bigint; deadline: bigint }
    | {
        name: "Settled";
        gameId: bigint;
        winners: Address[];
        prize: bigint;
        feeRecipient: Address;
        fee: bigint;
        resultHash: Hex;
      }
    | { name: "Cancelled"; gameId: bigint }
    | { name: "Credited"; gameId: bigint; account: Address; amount: bigint }
    | { name: "Claimed"; account: Address; amount: bigint }
    | ({ name: "Returned" } & Return)
    | { name: "Rotated"; operator: Address; approver: Address }
  );

export interface ChainGame {
  gameId: bigint;
  referee: Address;
  buyIn: bigint;
  /** As the contract stores it, so never expired. */
  status: "open" | "locked" | "settled" | "cancelled";
  deadline: number;
  seated: Address[];
  pot: bigint;
  resultHash: Hex | null;
  /** How many of its deposits are still in the escrow, seated or not. */
  unpaid: number;
  /** The serial of the call that opened it. */
  serial: number;
}

/** A wallet's latest deposit in a game. */
export interface Deposit {
  gameId: bigint;
  wallet: Address;
  amount: bigint;
  status: "held" | "seated" | "refunded";
  serial: number;
  blockNumber: number;
  timestamp: number;
  transactionHash: Hex;
}

export interface Payout {
  gameId: bigint;
  wallet: Address;
  amount: bigint;
  kind: "prize" | "fee" | "refund";
  /** The token refused the transfer, and the amount became a credit. */
  credited: boolean;
  /** False from the credit until its claim. */
  delivered: boolean;
  serial: number;
  /** Its place among the payouts of its call, from 0. */
  ordinal: number;
  blockNumber: number;
  timestamp: number;
  transactionHash: Hex;
}

export interface Ledger {
  games: Map<bigint, ChainGame>;
  /** By `depositKey`. */
  deposits: Map<string, Deposit>;
  payouts: Payout[];
}

export const emptyLedger = (): Ledger => ({ games: new Map(), deposits: new Map(), payouts: [] });

export const depositKey = (gameId: bigint, wallet: Address): string => `${gameId}-${wallet.toLowerCase()}`;

function known<Value>(value: Value | undefined, event: EscrowEvent): Value {
  if (value !== undefined) return value;
  throw new Error(`${event.name} in ${event.transactionHash} does not follow from the events before it.`);
}

/** Enters one event. The ledger need hold only the games and deposits that the event names. */
export function enter({ games, deposits, payouts }: Ledger, event: EscrowEvent): void {
  const { serial, blockNumber, timestamp, transactionHash } = event;
  // A return takes only from the surplus, which is in no game and is owed to nobody.
  if (event.name === "Rotated" || event.name === "Returned") return;
  if (event.name === "Claimed") {
    for (const payout of payouts) if (payout.wallet === event.account) payout.delivered = true;
    return;
  }

  const { gameId } = event;
  if (event.name === "Opened") {
    const { referee, buyIn } = event;
    const deadline = Number(event.deadline);
    games.set(gameId, {
      gameId,
      referee,
      buyIn,
      status: "open",
      deadline,
      seated: [],
      pot: 0n,
      resultHash: null,
      unpaid: 0,
      serial,
    });
    return;
  }

  const game = known(games.get(gameId), event);
  const depositOf = (wallet: Address): Deposit => known(deposits.get(depositKey(gameId, wallet)), event);
  const pay = (kind: Payout["kind"], wallet: Address, amount: bigint): void => {
    const previous = payouts.at(-1);
    const ordinal = previous?.serial === serial ? previous.ordinal + 1 : 0;
    payouts.push({
      gameId,
      wallet,
      amount,
      kind,
      credited: false,
      delivered: true,
      serial,
      ordinal,
      blockNumber,
      timestamp,
      transactionHash,
    });
  };

  switch (event.name) {
    case "Deposited": {
      const { wallet, amount } = event;
      deposits.set(depositKey(gameId, wallet), {
        gameId,
        wallet,
        amount,
        status: "held",
        serial,
        blockNumber,
        timestamp,
        transactionHash,
      });
      game.unpaid += 1;
      break;
    }
    case "Locked":
      for (const wallet of event.seated) depositOf(wallet).status = "seated";
      game.status = "locked";
      game.seated = event.seated;
      game.pot = event.pot;
      game.deadline = Number(event.deadline);
      break;
    case "Settled":
      event.winners.forEach((wallet, i) => pay("prize", wallet, shareOf(event.prize, event.winners.length, i)));
      pay("fee", event.feeRecipient, event.fee);
      game.status = "settled";
      game.resultHash = event.resultHash;
      game.unpaid -= game.seated.length;
      break;
    case "Cancelled":
      game.status = "cancelled";
      break;
    case "Refunded":
      depositOf(event.wallet).status = "refunded";
      pay("refund", event.wallet, event.amount);
      game.unpaid -= 1;
      break;
    case "Credited": {
      const refused = (payout: Payout): boolean =>
        payout.serial === serial &&
        payout.wallet === event.account &&
        payout.amount === event.amount &&
        !payout.credited;
      Object.assign(known(payouts.findLast(refused), event), { credited: true, delivered: false });
    }
  }
}

export function ledgerOf(events: EscrowEvent[]): Ledger {
  const ledger = emptyLedger();
  for (const event of events) enter(ledger, event);
  return ledger;
}
