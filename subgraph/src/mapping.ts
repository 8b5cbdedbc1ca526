// The escrow's events into entities, in AssemblyScript. It keeps the same books as oracle/games/ledger.ts.
import { Address, BigInt, ethereum, store } from "@graphprotocol/graph-ts";
import {
  Activity,
  Cancelled,
  Claimed,
  Credited,
  Deposited,
  Locked,
  Opened,
  Refunded,
  Returned,
  Rotated,
  Settled,
} from "../generated/IslandEscrow/IslandEscrow";
import { Credit, Deposit, Escrow, Game, Payout, Return } from "../generated/schema";

export function handleOpened(event: Opened): void {
  const game = new Game(event.params.gameId.toString());
  game.gameId = event.params.gameId;
  game.referee = event.params.referee;
  game.buyIn = event.params.buyIn;
  game.status = "OPEN";
  game.pot = BigInt.zero();
  game.deadline = event.params.deadline;
  game.serial = serialOf(event);
  game.save();
}

export function handleDeposited(event: Deposited): void {
  const deposit = new Deposit(depositId(event.params.gameId, event.params.wallet));
  deposit.game = event.params.gameId.toString();
  deposit.wallet = event.params.wallet;
  deposit.amount = event.params.amount;
  deposit.status = "HELD";
  deposit.inEscrow = true;
  deposit.serial = serialOf(event);
  deposit.blockNumber = event.block.number;
  deposit.timestamp = event.block.timestamp;
  deposit.transactionHash = event.transaction.hash;
  deposit.save();
}

export function handleLocked(event: Locked): void {
  const seated = event.params.seated;
  for (let i = 0; i < seated.length; i++) markDeposit(event.params.gameId, seated[i], "SEATED");

  const game = gameOf(event.params.gameId);
  game.status = "LOCKED";
  game.pot = event.params.pot;
  game.deadline = event.params.deadline;
  game.save();
}

export function handleSettled(event: Settled): void {
  const gameId = event.params.gameId;
  const winners = event.params.winners;
  const count = BigInt.fromI32(winners.length);
  const share = event.params.prize.div(count);
  const remainder = event.params.prize.mod(count).toI32();
  for (let i = 0; i < winners.length; i++) {
    pay(event, gameId, "PRIZE", winners[i], i < remainder ? share.plus(BigInt.fromI32(1)) : share);
  }
  pay(event, gameId, "FEE", event.params.feeRecipient, event.params.fee);

  const game = gameOf(gameId);
  game.status = "SETTLED";
  game.resultHash = event.params.resultHash;
  game.save();

  // A deposit without a seat is no part of the pot, and stays until its refund.
  const deposits = game.deposits.load();
  for (let i = 0; i < deposits.length; i++) {
    const deposit = deposits[i];
    if (deposit.status != "SEATED") continue;
    deposit.inEscrow = false;
    deposit.save();
  }
}

export function handleCancelled(event: Cancelled): void {
  const game = gameOf(event.params.gameId);
  game.status = "CANCELLED";
  game.save();
}

export function handleRefunded(event: Refunded): void {
  markDeposit(event.params.gameId, event.params.wallet, "REFUNDED");
  pay(event, event.params.gameId, "REFUND", event.params.wallet, event.params.amount);
}

/** The fee recipient can be a winner too, so the amount tells which of this call's payouts was refused. */
export function handleCredited(event: Credited): void {
  const credit = new Credit(event.params.account.toHexString());
  credit.save();

  const serial = serialOf(event);
  const kinds = ["FEE", "PRIZE", "REFUND"];
  for (let i = 0; i < kinds.length; i++) {
    const payout = Payout.load(payoutId(serial, kinds[i], event.params.account));
    if (!payout || !payout.delivered || payout.amount.notEqual(event.params.amount)) continue;
    payout.delivered = false;
    payout.credit = credit.id;
    payout.save();
    return;
  }
  throw new Error("A credit in " + event.transaction.hash.toHexString() + " follows no payout.");
}

export function handleClaimed(event: Claimed): void {
  const credit = Credit.load(event.params.account.toHexString())!;
  const payouts = credit.payouts.load();
  for (let i = 0; i < payouts.length; i++) {
    const payout = payouts[i];
    payout.delivered = true;
    payout.credit = null;
    payout.save();
  }
  store.remove("Credit", credit.id);
}

export function handleReturned(event: Returned): void {
  const serial = serialOf(event);
  const made = new Return(serial.toString());
  made.transferHash = event.params.transferHash;
  made.transferIndex = event.params.transferIndex;
  made.asset = event.params.asset;
  made.wallet = event.params.wallet;
  made.amount = event.params.amount;
  made.serial = serial;
  made.blockNumber = event.block.number;
  made.timestamp = event.block.timestamp;
  made.transactionHash = event.transaction.hash;
  made.save();
}

/** The constructor's `Rotated` is the escrow's first event. */
export function handleRotated(event: Rotated): void {
  let escrow = Escrow.load(event.address.toHexString());
  if (!escrow) {
    escrow = new Escrow(event.address.toHexString());
    escrow.serial = BigInt.zero();
  }
  escrow.operator = event.params.operator;
  escrow.approver = event.params.approver;
  escrow.save();
}

/** A subgraph that has missed a call stops, rather than answer "no deposit" to a player who has paid. */
export function handleActivity(event: Activity): void {
  const serial = serialOf(event);
  assert(event.params.count.equals(serial), "Call " + serial.toString() + " of the escrow is missing.");

  const escrow = escrowOf(event);
  escrow.serial = serial;
  escrow.save();
}

function escrowOf(event: ethereum.Event): Escrow {
  const escrow = Escrow.load(event.address.toHexString());
  if (!escrow) throw new Error("The start block is later than the escrow's deployment.");
  return escrow;
}

/** `Activity` ends its call, so the call under way is the one after the last that was recorded. */
function serialOf(event: ethereum.Event): BigInt {
  return escrowOf(event).serial.plus(BigInt.fromI32(1));
}

function gameOf(gameId: BigInt): Game {
  return Game.load(gameId.toString())!;
}

function depositId(gameId: BigInt, wallet: Address): string {
  return gameId.toString() + "-" + wallet.toHexString();
}

/** One call pays a wallet at most once in each kind. */
function payoutId(serial: BigInt, kind: string, wallet: Address): string {
  return serial.toString() + "-" + kind.toLowerCase() + "-" + wallet.toHexString();
}

function markDeposit(gameId: BigInt, wallet: Address, status: string): void {
  const deposit = Deposit.load(depositId(gameId, wallet))!;
  deposit.status = status;
  deposit.inEscrow = status != "REFUNDED";
  deposit.save();
}

function pay(event: ethereum.Event, gameId: BigInt, kind: string, wallet: Address, amount: BigInt): void {
  const serial = serialOf(event);
  const payout = new Payout(payoutId(serial, kind, wallet));
  payout.game = gameId.toString();
  payout.wallet = wallet;
  payout.amount = amount;
  payout.kind = kind;
  payout.delivered = true;
  payout.serial = serial;
  payout.blockNumber = event.block.number;
  payout.timestamp = event.block.timestamp;
  payout.transactionHash = event.transaction.hash;
  payout.save();
}
