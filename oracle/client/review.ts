// What an approver is asked to sign, worked out again from the referee's signature and the approver's own view of the
// chain. The oracle only carries the signed Result here. Nothing else that it says is shown or signed.
import { type Address, type Client, type Hex, isAddressEqual, parseEventLogs, stringify } from "viem";
import { getTransactionReceipt } from "viem/actions";
import { escrowAbi, readGame, readStake } from "../chain/escrow.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import type { Game, ProposalDocument, Warning } from "../protocol/documents.ts";
import type { Result, Typed } from "../protocol/messages.ts";
import { sameSeats, stakedWallets } from "../protocol/seats.ts";
import { recoverSigner } from "../protocol/signatures.ts";
import { inWords } from "../protocol/text.ts";
import { type Deployment, digestOf, walletTypedData } from "../protocol/typed-data.ts";
import { approvalOf, derivePayout, type Payout } from "../rules/payout.ts";
import { ISLAND_RULES, type Recount, recount } from "../rules/recount.ts";
import { warningsOf } from "../rules/warnings.ts";

/** What the approver knows without the oracle. */
export interface Pins extends Deployment {
  referees: readonly Address[];
  /** The approver's own RPC or wallet. */
  client: Client;
}

export interface Review extends Payout {
  gameId: bigint;
  referee: Address;
  result: Result;
  resultHash: Hex;
  buyIn: bigint;
  pot: bigint;
  deadline: number;
  /** Null for rules that cannot be recounted. */
  recount: Recount | null;
  warnings: Warning[];
  /** The message to sign. */
  approval: Typed<"Settlement" | "Void">;
}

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
  const { proposal } = game;
  if (!proposal) throw new Error(`Game ${gameId} is ${game.status}, and has no result to approve.`);
  const result = proposal.result.message;
  if (result.gameId !== gameId)
    throw new ProposalMismatch([`The result is for game ${result.gameId}, not game ${gameId}.`]);

  const resultHash = digestOf(pins, { type: "Result", message: result });
  const referee = await checkReferee(
    pins,
    gameId,
    game,
    (await recoverSigner(resultHash, proposal.result.signature))?.signer,
  );
  const { buyIn, deadline } = await checkSeats(pins, result);

  const payout = derivePayout(result, buyIn);
  const review = {
    ...payout,
    gameId,
    referee,
    result,
    resultHash,
    buyIn,
    pot: buyIn * BigInt(stakedWallets(result.seats).length),
    deadline,
    recount: result.rules === ISLAND_RULES ? recount(result) : null,
    warnings: warningsOf(result),
    approval: approvalOf(gameId, resultHash, payout),
  };
  const differences = compare(pins, review, game, proposal);
  if (differences.length > 0) throw new ProposalMismatch(differences);
  return review;
}

async function checkReferee(
  { client, escrow, chainId, referees }: Pins,
  gameId: bigint,
  game: Game,
  signer: Address | undefined,
): Promise<Address> {
  if (!signer || !referees.some((referee) => isAddressEqual(referee, signer))) {
    throw new ProposalMismatch([
      `For contract ${escrow} on chain ${chainId}, the result's signature recovers to ${signer ?? "nobody"}, who is not a referee that you trust.`,
    ]);
  }
  if (referees.length === 1) return signer;

  // The contract only emits a game's referee. The oracle can point to that event, but cannot forge it.
  const hash = game.transactions.find(({ kind }) => kind === "open")?.hash;
  const logs = hash
    ? (await getTransactionReceipt(client, { hash })).logs.filter((log) => isAddressEqual(log.address, escrow))
    : [];
  const [opened] = parseEventLogs({ abi: escrowAbi, eventName: "Opened", args: { gameId }, logs });
  if (opened?.args.referee === signer) return signer;
  throw new ProposalMismatch([
    opened
      ? `The result is signed by ${signer}, but this game's referee is ${opened.args.referee}.`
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

function compare(deployment: Deployment, review: Review, game: Game, proposal: ProposalDocument): string[] {
  const payouts = ({ payouts }: Pick<Payout, "payouts">): string =>
    inWords(payouts.map(({ name, wallet, amount }) => `${formatUsdc(amount)} to ${name} (${wallet})`)) || "none";
  const codes = ({ warnings }: { warnings: Warning[] }): string =>
    inWords(warnings.map(({ code }) => code).sort()) || "none";
  const offered = proposal.typedData;
  const built = walletTypedData(deployment, review.approval);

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
    ["warnings", codes(proposal), codes(review)],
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
