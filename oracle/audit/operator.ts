// Whether the operator did only what it was told. Deposits, claims and rotations need no message: a deposit takes the
// player's own transaction or signature, a claim can pay only its creditor, and the contract checks a rotation's keys.
import { type Address, getAddress, zeroHash } from "viem";
import { type ChainGame, type Deposit, depositKey, emptyLedger, enter, type EscrowEvent } from "../games/ledger.ts";
import { chainStatusAt } from "../games/status.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import type { MessageType, Signed } from "../protocol/messages.ts";
import { sameMembers, stakedWallets } from "../protocol/seats.ts";
import { inWords } from "../protocol/text.ts";
import { readTransactionReceipt } from "../rpc/mined.ts";
import { derivePayout } from "../rules/payout.ts";
import type { MinedCall } from "./calls.ts";
import type { Subject } from "./contract.ts";
import { trackReleases } from "./releases.ts";
import { type GameRecord, keysAt, mayDecide, type Rotated } from "./signatures.ts";
import { readWithdrawal } from "./withdrawal.ts";

type Refunded = Extract<EscrowEvent, { gameId: bigint; wallet: Address }>;

const ofType = <Type extends MessageType>(messages: Signed[], type: Type): Signed<Type>[] =>
  messages.filter((signed) => signed.type === type) as Signed<Type>[];

/** A sentence for each step of a game that none of its genuine `messages` explains. */
export async function unexplainedSteps(subject: Subject, record: GameRecord, messages: Signed[]): Promise<string[]> {
  const { gameId } = record.opened;
  const ledger = emptyLedger();
  const releases = trackReleases(ofType(messages, "Release"));

  async function faultOfRefund(
    { wallet, timestamp }: Refunded,
    call: MinedCall,
    game: ChainGame,
  ): Promise<string | undefined> {
    // Once a game is no longer open, whatever can be refunded is due.
    if (chainStatusAt(game, timestamp) !== "open") return undefined;
    const deposit = ledger.deposits.get(depositKey(gameId, wallet)) as Deposit;
    if (await isOwnRefund(subject, record, call, wallet)) {
      releases.withdrawn(deposit);
      return undefined;
    }
    if (releases.spend(deposit)) return undefined;
    const withdrawal = await readWithdrawal(subject, call, deposit);
    if (withdrawal === "disowned")
      return `was open, and the operator refunded ${wallet} on a Withdrawal that this smart wallet does not accept now. Its owners may have changed since. A Release from the referee would explain it`;
    if (withdrawal) releases.consented(withdrawal);
    return releases.spend(deposit) ? undefined : `was open, and the operator refunded ${wallet} with no Release`;
  }

  const failures: string[] = [];
  for (const call of record.calls) {
    for (const event of call.events) {
      enter(ledger, event);
      const game = ledger.games.get(gameId) as ChainGame;
      const fault =
        event.name === "Refunded" ? await faultOfRefund(event, call, game) : faultOf(event, game, record, messages);
      if (fault) failures.push(`In ${call.transactionHash}, game ${gameId} ${fault}.`);
    }
  }
  return failures;
}

function faultOf(
  event: EscrowEvent,
  game: ChainGame,
  { rotations }: GameRecord,
  messages: Signed[],
): string | undefined {
  switch (event.name) {
    case "Opened":
      if (ofType(messages, "Open").some(({ message }) => message.buyIn === event.buyIn)) return undefined;
      return `was opened at ${formatUsdc(event.buyIn)} with no such Open from its referee ${event.referee}`;
    case "Locked": {
      const tables = [...ofType(messages, "Roster"), ...ofType(messages, "Result")];
      if (tables.some(({ message }) => sameMembers(stakedWallets(message.seats), event.seated))) return undefined;
      return `was locked with no Roster that seats ${inWords(event.seated)}`;
    }
    case "Settled":
      return faultOfSettlement(event.winners, game, ofType(messages, "Result"));
    case "Cancelled":
      return faultOfCancel(event.serial, rotations, messages);
    default:
      return undefined;
  }
}

function faultOfSettlement(winners: Address[], game: ChainGame, results: Signed<"Result">[]): string | undefined {
  const result = results.find(({ digest }) => digest === game.resultHash)?.message;
  if (!result) return `was settled on the result hash ${game.resultHash}, which is that of no Result from its referee`;
  if (!sameMembers(stakedWallets(result.seats), game.seated))
    return "was settled on a Result whose seats are not those on chain";

  const due = derivePayout(result, game.buyIn).payouts.map(({ wallet }) => wallet);
  if (!sameMembers(due, winners)) return `paid ${inWords(winners)}, but its Result pays ${inWords(due) || "nobody"}`;
  return faultOfRevision("settled", result.revision, results);
}

function faultOfCancel(serial: number, rotations: Rotated[], messages: Signed[]): string | undefined {
  if (ofType(messages, "Cancel").length > 0) return undefined;
  const voids = ofType(messages, "Void");
  const inForce = voids.filter(({ signer }) => mayDecide(rotations, signer, serial));
  const results = ofType(messages, "Result");
  const fault = faultOfVoids(inForce, results);
  if (!fault) return undefined;

  // The chain shows when a cancel was mined, and not when it was signed. So an honest race looks just like an abuse.
  const lapsed = voids.find((signed) => !faultOfVoids([signed], results));
  if (!lapsed) return fault;
  const lastTerm = rotations.findLastIndex(({ approver }) => approver === lapsed.signer);
  const { transactionHash } = rotations[lastTerm + 1] as Rotated;
  return `was cancelled on the Void of ${lapsed.signer}, who had been replaced as approver in ${transactionHash}. The operator may have signed the cancel before that, but the chain cannot show it. A Void from the current approver would explain it`;
}

function faultOfVoids(voids: Signed<"Void">[], results: Signed<"Result">[]): string | undefined {
  const voided = voids.map(({ message }) => message.resultHash);
  if (voided.includes(zeroHash)) return undefined;
  const drawn = results.filter(({ message, digest }) => message.winners.length === 0 && voided.includes(digest));
  if (drawn.length === 0) return "was cancelled with no Cancel from its referee and no Void from the approver";
  return faultOfRevision("voided", highestRevision(drawn), results);
}

const highestRevision = (results: Signed<"Result">[]): number =>
  Math.max(...results.map(({ message }) => message.revision));

function faultOfRevision(end: string, revision: number, results: Signed<"Result">[]): string | undefined {
  const latest = highestRevision(results);
  if (latest === revision) return undefined;
  return `was ${end} on revision ${revision} of its Result, though the referee signed revision ${latest}`;
}

/** Whether a wallet took its own deposit back. The event is the same as for the operator's refund. */
async function isOwnRefund(
  { chain, escrow }: Subject,
  { rotations }: GameRecord,
  { serial, transactionHash }: MinedCall,
  wallet: Address,
): Promise<boolean> {
  const receipt = await readTransactionReceipt(chain, transactionHash);
  // `to` is the escrow only where no other contract stood between.
  const [from, to] = [getAddress(receipt.from), receipt.to && getAddress(receipt.to)];
  if (from === wallet) return true;
  const { operator } = keysAt(rotations, serial);
  if (to === escrow || from === operator || to === operator) return false;
  // A smart wallet's call arrives in someone else's transaction.
  return Boolean(await chain.client.getCode({ address: wallet }));
}
