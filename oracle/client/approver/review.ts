// What an approver is asked to sign, worked out again from the referee's signature and the approver's own view of the
// chain. The oracle only carries the signed Result here. Nothing else that it says is signed.
import {
  type Address,
  type Client,
  getAddress,
  type Hex,
  isAddressEqual,
  type Log,
  parseEventLogs,
  stringify,
  withRetry,
} from "viem";
import { getChainId } from "viem/actions";
import { escrowAbi, readGame, readStake, readTransactionLogs } from "../../escrow/contract.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import {
  type Game,
  type ProposalDocument,
  type Warning,
  WARNING_CODES,
  type WarningCode,
} from "../../protocol/documents.ts";
import type { Result, Typed } from "../../protocol/messages.ts";
import { sameMembers, sameSeats, stakedWallets } from "../../protocol/seats.ts";
import { recoverSigner } from "../../protocol/signatures.ts";
import { inWords } from "../../protocol/text.ts";
import { type Deployment, digestOf, walletTypedData } from "../../protocol/typed-data.ts";
import { approvalOf, derivePayout, type Division } from "../../rules/payout.ts";
import { recountOf, tallyOf } from "../../rules/registry.ts";
import type { Tally } from "../../rules/rule-set.ts";
import type { Recount } from "../../rules/sets/island-v0.ts";
import { type Turnout, turnoutOf } from "../../rules/turnout.ts";
import { RECOUNT_CODES, warningsOf } from "../../rules/warnings.ts";
import { type BallotCheck, checkBallots } from "../ballots.ts";
import { verifyCommitment } from "../commitments.ts";
import { type ReplayCheck, type ReplayPins, replayResult, withReplay } from "./replay.ts";

/** What the approver knows without the oracle. */
export interface Pins extends Deployment, ReplayPins {
  referees: readonly Address[];
  /** The approver's own RPC or wallet. */
  client: Client;
}

export interface Review extends Division {
  gameId: bigint;
  referee: Address;
  result: Result;
  resultHash: Hex;
  buyIn: bigint;
  pot: bigint;
  deadline: number;
  /** The recount, in The Island's own terms. This and the next two are null under rules that are not known here. */
  recount: Recount | null;
  /** The recount as it is shown, in the form that every rule set gives. */
  tally: Tally | null;
  turnout: Turnout | null;
  /** How many ballots the players signed. Null under rules with no signatures. */
  ballots: BallotCheck | null;
  /** The hash that the referee signed before the game was opened, or null. When it was signed is the oracle's word. */
  commitment: Hex | null;
  /** Null where none of the approver's rule sets replays the transcript. */
  replay: ReplayCheck | null;
  warnings: Warning[];
  /** The message to sign. */
  approval: Typed<"Settlement" | "Void">;
}

export type Preview = Omit<Review, "approval" | "replay">;

/** The oracle's proposal is not what the signed Result and the chain give. Sign nothing. */
export class ProposalMismatch extends Error {
  override readonly name = "ProposalMismatch";
  readonly differences: string[];

  constructor(differences: string[]) {
    super(`The oracle's proposal does not hold up, so nothing may be signed. ${differences.join(" ")}`);
    this.differences = differences;
  }
}

/** Checks the oracle's document of game `gameId`, and throws `ProposalMismatch` on any difference. */
export async function reviewProposal(pins: Pins, gameId: bigint, game: Game): Promise<Review> {
  const signed = await checkResult(pins, gameId, game);
  await requireChain(pins);
  const terms = await checkSeats(pins, signed.result);
  await checkReferee(pins, game, signed);
  if (game.status === "cancelling")
    throw new Error(`Game ${gameId} is being cancelled, so there is nothing to approve.`);

  const preview = await derive(pins, game, signed, terms);
  const approval = approvalOf(gameId, preview.resultHash, preview);
  const replay = await replayResult(pins, preview.result, preview.commitment);
  const warnings = withReplay({ ...preview, warnings: withDisowned(preview) }, replay);
  return { ...preview, replay, warnings, approval };
}

/** A wallet can be switched to another network at any moment. */
export async function requireChain({ client, chainId }: Omit<Pins, "referees">): Promise<void> {
  const connected = await getChainId(client);
  if (connected !== chainId)
    throw new Error(`Your connection is to chain ${connected}, but the escrow is on chain ${chainId}.`);
}

/** A smart wallet that disowns its ballots must not be able to stop a payout, so that is a warning and no refusal. */
function withDisowned({ warnings, ballots }: Preview): Warning[] {
  if (!ballots?.unconfirmed.length) return warnings;
  const code = "invalid_ballot";
  const dropped = warnings.filter((warning) => warning.code === code).map(({ detail }) => detail);
  const disowned = `A smart wallet does not accept the signature on ${inWords(ballots.unconfirmed)}.`;
  return [...warnings.filter((warning) => warning.code !== code), { code, detail: [...dropped, disowned].join(" ") }];
}

/** The part of the review that needs no chain. The buy-in and the deadline are the oracle's word, so it gives nothing to sign. */
export async function previewProposal(pins: Omit<Pins, "client">, gameId: bigint, game: Game): Promise<Preview> {
  const { chainId, escrow, ruleSets } = pins;
  const signed = await checkResult(pins, gameId, game);
  return derive({ chainId, escrow, ruleSets }, game, signed, { buyIn: game.buyIn, deadline: game.deadline ?? 0 });
}

/** The approver's node lacks something that it may yet show, or that another would. Nothing is proved either way. */
export class NotShownYet extends Error {}

/** Five tries, over two and a half seconds. */
const untilCaughtUp = <Value>(read: () => Promise<Value>): Promise<Value> =>
  withRetry(read, {
    retryCount: 4,
    delay: ({ count }) => 250 * (count + 1),
    shouldRetry: ({ error }) => error instanceof NotShownYet,
  });

/** Throws unless the chain agrees with the oracle that a game has ended so. A node gets a moment to catch up. */
export async function confirmEnd(
  { client, escrow }: Omit<Pins, "referees">,
  gameId: bigint,
  claimed: "settled" | "cancelled" | "expired",
): Promise<void> {
  await untilCaughtUp(async () => {
    const { status } = await readGame({ client, address: escrow }, gameId);
    if (status === claimed) return;
    const difference = `The oracle says that game ${gameId} is ${claimed}, but your own connection to the chain shows it ${status}.`;
    throw status === "open" || status === "locked" ? new NotShownYet(difference) : new Error(difference);
  });
}

/** Throws unless a settled game paid what is `shown`. The contract honours an approval of any revision of a result. */
export async function confirmPayout(pins: Pins, game: Game, shown: Preview): Promise<void> {
  const { gameId } = shown;
  const { resultHash, prize, winners } = await untilCaughtUp(async () => {
    const logs = await logsOf(pins, game, "settle");
    const [settled] = parseEventLogs({ abi: escrowAbi, eventName: "Settled", args: { gameId }, logs });
    if (settled) return settled.args;
    throw new Error(`The oracle does not show the transaction that settled game ${gameId}.`);
  });
  const due = shown.payouts.map(({ wallet }) => wallet);
  if (resultHash === shown.resultHash && prize === shown.prize && sameMembers(winners, due)) return;
  throw new Error(
    `The chain does not have the payout that the oracle shows. Game ${gameId} was settled on the result ${resultHash}, and paid ${formatUsdc(prize)} to ${inWords(winners)}.`,
  );
}

/** The escrow's logs in one of a game's transactions. The oracle can point to an event, but cannot forge it. */
async function logsOf({ client, escrow }: Pins, game: Game, kind: "open" | "settle"): Promise<Log[]> {
  const hash = game.transactions.find((transaction) => transaction.kind === kind)?.hash;
  const logs = hash ? await readTransactionLogs({ client, address: escrow }, hash) : [];
  if (logs) return logs;
  throw new NotShownYet(
    `Your node does not have the ${kind} transaction that the oracle names, ${hash}. It may lag, or keep no old receipts.`,
  );
}

type SignedResult = Pick<Review, "gameId" | "referee" | "result" | "resultHash" | "commitment"> & {
  proposal: ProposalDocument;
};

async function checkResult(
  pins: Omit<Pins, "client">,
  gameId: bigint,
  { proposal, status, commitment }: Game,
): Promise<SignedResult> {
  if (!proposal) throw new Error(`Game ${gameId} is ${status}, and has no result to approve.`);
  const result = proposal.result.message;
  if (result.gameId !== gameId)
    throw new ProposalMismatch([`The result is for game ${result.gameId}, not game ${gameId}.`]);

  const resultHash = digestOf(pins, { type: "Result", message: result });
  const signer = (await recoverSigner(resultHash, proposal.result.signature))?.signer;
  if (!signer || !pins.referees.some((referee) => isAddressEqual(referee, signer))) {
    throw new ProposalMismatch([
      `For contract ${pins.escrow} on chain ${pins.chainId}, the result's signature recovers to ${signer ?? "nobody"}, who is not a referee that you trust.`,
    ]);
  }
  if (commitment && !(await verifyCommitment(pins, { ...commitment, gameId }, signer)))
    throw new ProposalMismatch([`The oracle shows a commitment that the referee did not sign for game ${gameId}.`]);
  return { gameId, referee: signer, result, resultHash, commitment: commitment?.hash ?? null, proposal };
}

async function derive(
  { chainId, escrow, client, ruleSets }: Deployment & ReplayPins & { client?: Client },
  game: Game,
  { proposal, ...signed }: SignedResult,
  { buyIn, deadline }: Pick<Review, "buyIn" | "deadline">,
): Promise<Preview> {
  const { result } = signed;
  const tally = tallyOf(result, ruleSets);
  const preview = {
    ...signed,
    ...derivePayout(result, buyIn),
    buyIn,
    pot: buyIn * BigInt(stakedWallets(result.seats).length),
    deadline,
    recount: recountOf(result),
    tally,
    turnout: tally && turnoutOf(result.seats, tally.stages),
    ballots: await checkBallots({ chainId, escrow, client }, result),
    warnings: [...warningsOf(result, ruleSets), ...passedOn(proposal.warnings, tally)],
  };
  const differences = [
    ...compare({ chainId, escrow: getAddress(escrow) }, preview, game, proposal),
    ...(preview.ballots?.forged ?? []).map((what) => `The signature on ${what} is not that player's.`),
  ];
  if (differences.length > 0) throw new ProposalMismatch(differences);
  return preview;
}

/** A later oracle may know more warnings or more rules. That is only ever a reason for more care, so it is passed on. */
function passedOn(warnings: Warning[], tally: Tally | null): Warning[] {
  const isFoundByRecount = ({ code }: Warning): boolean => RECOUNT_CODES.includes(code) && code !== "not_recounted";
  return warnings
    .filter((warning) => !WARNING_CODES.includes(warning.code) || (!tally && isFoundByRecount(warning)))
    .map(({ code, detail }) => ({ code, detail: `The oracle says this, and this release cannot check it: ${detail}` }));
}

/** The contract only emits a game's referee. */
async function checkReferee(pins: Pins, game: Game, { gameId, referee }: SignedResult): Promise<void> {
  const logs = await logsOf(pins, game, "open");
  const [opened] = parseEventLogs({ abi: escrowAbi, eventName: "Opened", args: { gameId }, logs });
  if (opened?.args.referee === referee) return;
  throw new ProposalMismatch([
    opened
      ? `The result is signed by ${referee}, but this game's referee is ${opened.args.referee}.`
      : `The oracle does not show the transaction that opened game ${gameId}.`,
  ]);
}

async function checkSeats(
  { client, escrow: address }: Pins,
  { gameId, seats }: Result,
): Promise<{ buyIn: bigint; deadline: number }> {
  const escrow = { client, address };
  const staked = stakedWallets(seats);
  const [onChain, stakes] = await Promise.all([
    readGame(escrow, gameId),
    Promise.all(staked.map((wallet) => readStake(escrow, gameId, wallet))),
  ]);
  if (onChain.status !== "locked")
    throw new Error(`On chain, game ${gameId} is ${onChain.status}. Only a locked game can be approved.`);

  const unseated = staked.filter((_, i) => stakes[i] !== "seated");
  if (unseated.length > 0)
    throw new ProposalMismatch([`The result seats ${inWords(unseated)}, but the chain does not.`]);
  if (onChain.seats !== staked.length)
    throw new ProposalMismatch([`The result has ${staked.length} staked seats, but the chain has ${onChain.seats}.`]);
  return onChain;
}

function compare(deployment: Deployment, review: Preview, game: Game, proposal: ProposalDocument): string[] {
  const payouts = ({ payouts }: Pick<Division, "payouts">): string =>
    inWords(payouts.map(({ name, wallet, amount }) => `${formatUsdc(amount)} to ${name} (${wallet})`)) || "none";
  // Two recounts can be compared only where both sides know the rules.
  const areBothRecounted = review.tally && !proposal.warnings.some(({ code }) => code === "not_recounted");
  const isComparable = (code: WarningCode): boolean => areBothRecounted || !RECOUNT_CODES.includes(code);
  const codes = (warnings: Warning[]): string =>
    inWords(
      warnings
        .map(({ code }) => code)
        .filter(isComparable)
        .sort(),
    ) || "none";
  const offered = proposal.typedData;
  const built = walletTypedData(deployment, approvalOf(review.gameId, review.resultHash, review));

  const pairs: [what: string, said: unknown, found: unknown][] = [
    ["game", game.gameId, review.gameId],
    ["referee", game.referee, review.referee],
    ["buy-in", formatUsdc(game.buyIn), formatUsdc(review.buyIn)],
    ["pot", formatUsdc(game.pot), formatUsdc(review.pot)],
    ["result hash", proposal.resultHash, review.resultHash],
    ["revision", proposal.revision, review.result.revision],
    ["outcome", proposal.outcome, review.outcome],
    ["winners' payouts", payouts(proposal), payouts(review)],
    ["fee", formatUsdc(proposal.fee), formatUsdc(review.fee)],
    ["warnings", codes(proposal.warnings), codes(review.warnings)],
    ["typed data's type", offered.primaryType, built.primaryType],
    ["typed data's domain", stringify(offered.domain), stringify(built.domain)],
    ["typed data's fields", stringify(offered.types), stringify(built.types)],
    ["typed data's message", stringify(offered.message), stringify(built.message)],
  ];
  const differences = pairs
    .filter(([, said, found]) => said !== found)
    .map(
      ([what, said, found]) =>
        `For the ${what}, the oracle says ${String(said)}, but your own check gives ${String(found)}.`,
    );
  if (!sameSeats(game.seats, review.result.seats))
    differences.push("The oracle shows other seats than those that the referee signed.");
  return differences;
}
