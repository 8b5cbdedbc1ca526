// Checks one game's receipt against the chain. The file only says where to look: all that it states is found again.
import pMap from "p-map";
import { type Address, type Hex, stringify, zeroHash } from "viem";
import { escrowAbi, readActivity, readGame } from "../escrow/contract.ts";
import { decodeLog, eventNameOf } from "../escrow/logs.ts";
import { receiptOf } from "../games/receipt.ts";
import type { Signed } from "../protocol/messages.ts";
import type { Receipt } from "../protocol/receipt.ts";
import { readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { READS_AT_ONCE, UnknownTransaction } from "../rpc/mined.ts";
import { ballotChecks, examineBallots } from "./ballots.ts";
import { replay } from "./books.ts";
import { type MinedCall, eventsNamed, gameOf, readCalls, readHistory } from "./calls.ts";
import { type Check, check, count, failed, noneFailed, skipped } from "./check.ts";
import { checkConstructor, identify, type Subject } from "./contract.ts";
import { unexplainedSteps } from "./operator.ts";
import { type GameRecord, mayDecide, type Rotated, sortMessages } from "./signatures.ts";
import { transcriptMismatch } from "./transcript.ts";

export interface ReceiptOptions {
  chain: Chain;
  receipt: Receipt;
  /** The escrow that you expect. Anyone can deploy a genuine one, and referee a game on it. */
  escrow?: Address | undefined;
  /** The published transcript's bytes. */
  transcript?: Uint8Array | undefined;
}

export interface ReceiptReport {
  ok: boolean;
  checks: Check[];
}

export async function verifyReceipt(options: ReceiptOptions): Promise<ReceiptReport> {
  const checks: Check[] = [];
  try {
    for await (const stage of stages(options)) {
      checks.push(...stage);
      if (!noneFailed(checks)) break;
    }
  } catch (error) {
    if (!(error instanceof UnknownTransaction)) throw error;
    checks.push(failed("transactions", error.message));
  }
  return { ok: noneFailed(checks), checks };
}

/** Each stage rests on those before it, and runs only where they passed. */
async function* stages({ chain, receipt, escrow, transcript }: ReceiptOptions): AsyncGenerator<Check[]> {
  const { gameId, chainId } = receipt;
  if (chainId !== chain.network.chainId)
    yield [failed("chainId", `The receipt is for chain ${chainId}, and the RPC serves ${chain.network.chainId}.`)];
  if (escrow && escrow !== receipt.escrow)
    yield [failed("escrow", `The receipt is for the escrow ${receipt.escrow}, and you expect ${escrow}.`)];

  const { checks, subject } = await identify(chain, receipt.escrow);
  yield checks;
  if (!subject) return;
  yield [await checkConstructor(subject, receipt.keys[0]?.transactionHash as Hex)];

  const hashes = [...receipt.keys.map((keys) => keys.transactionHash), ...receipt.transactions.map(({ hash }) => hash)];
  const byTransaction = await pMap(new Set(hashes), (hash) => readCalls(subject, hash), { concurrency: READS_AT_ONCE });
  const listed = byTransaction.flat().sort((a, b) => a.serial - b.serial);
  const calls = listed.filter((call) => gameOf(call) === gameId);
  const [opened] = eventsNamed(calls, "Opened");
  const gaps = opened ? gapsIn(calls) : [`None of the receipt's transactions opened game ${gameId}.`];
  yield [check("transactions", gaps, `The chain has the game's ${count(calls.length, "call")}.`)];
  if (!opened) return;

  const listedRotations = eventsNamed(listed, "Rotated");
  const game = { opened, calls, rotations: await completeRotations(subject, listedRotations) };
  const { genuine, failures } = await sortMessages(subject, game, receipt.messages);
  yield [check("signatures", failures, `The right keys signed its ${count(genuine.length, "message")}.`)];

  const found = receiptOf({
    ...receipt,
    token: subject.token,
    events: [...listedRotations, ...calls.flatMap(({ events }) => events)],
    timestamp: (await readBlock(chain, "latest")).timestamp,
  });
  const steps = [...(await unexplainedSteps(subject, game, genuine)), ...missingApproval(game, genuine)];
  const misstated = [...differences(receipt, found, ""), ...(await missingSteps(subject, found))];
  yield [
    check("operator", steps, "Each step, and any payout, is what the signed messages call for."),
    replay(subject, calls).transfers,
    check("contents", misstated, "Every amount, wallet and hash in it is what the chain gives."),
    ...ballotChecks([await examineBallots(subject, genuine)]),
    checkTranscript(found, transcript),
  ];
}

/** What shows that a transaction was left out: the ledger cannot enter a step without the one before it. */
function gapsIn(calls: MinedCall[]): string[] {
  const held = new Set<Address>();
  const gaps = eventsNamed(calls, "Settled").length > eventsNamed(calls, "Locked").length ? ["the lock"] : [];
  for (const event of calls.flatMap(({ events }) => events)) {
    if (event.name === "Deposited") {
      if (held.has(event.wallet)) gaps.push(`a refund to ${event.wallet}`);
      held.add(event.wallet);
    }
    const wallets = event.name === "Locked" ? event.seated : event.name === "Refunded" ? [event.wallet] : [];
    gaps.push(...wallets.filter((wallet) => !held.has(wallet)).map((wallet) => `the deposit of ${wallet}`));
    if (event.name === "Refunded") held.delete(event.wallet);
  }
  return gaps.map((gap) => `The receipt's transactions leave out ${gap}.`);
}

/** A receipt cannot list later rotations, and could leave one out to revive an old key. Then the history decides. */
async function completeRotations(subject: Subject, listed: Rotated[]): Promise<Rotated[]> {
  const { chain, escrow: address } = subject;
  const rotated = await chain.client.readContract({ address, abi: escrowAbi, functionName: "rotationNonce" });
  if (BigInt(listed.length) > rotated) return listed;
  const head = await readBlock(chain, "latest");
  const pages = await readHistory(subject, head, await readActivity({ client: chain.client, address }, head.hash));
  const logs = pages.flatMap((page) => page.logs);
  return logs.filter(({ topics }) => eventNameOf(topics) === "Rotated").map(decodeLog) as Rotated[];
}

function missingApproval({ calls, rotations }: GameRecord, messages: Signed[]): string[] {
  const [settled] = eventsNamed(calls, "Settled");
  if (!settled) return [];
  const terms = ({ winners, prize, fee, resultHash }: Signed<"Settlement">["message"]): string =>
    stringify([winners, prize, fee, resultHash]);
  const approved = messages
    .filter((signed) => signed.type === "Settlement")
    .filter(({ signer }) => mayDecide(rotations, signer, settled.serial))
    .some(({ message }) => terms(message) === terms(settled));
  return approved ? [] : [`The receipt has no Settlement that approves the payout in ${settled.transactionHash}.`];
}

function differences(stated: unknown, found: unknown, path: string): string[] {
  if (stated === found) return [];
  if (Array.isArray(stated) && Array.isArray(found)) {
    if (stated.length !== found.length) return [`${path} lists ${stated.length}, but the chain gives ${found.length}.`];
    return stated.flatMap((item, i) => differences(item, found[i], `${path}[${i}]`));
  }
  if (stated && found && typeof stated === "object") {
    return Object.entries(found).flatMap(([key, value]) =>
      differences((stated as Record<string, unknown>)[key], value, path ? `${path}.${key}` : key),
    );
  }
  return [`${path} is ${stringify(stated)} in the receipt, but the chain gives ${stringify(found)}.`];
}

/** The steps that can be left out with no gap to show it: the game's last, and the lock of one that was called off. */
async function missingSteps({ chain, escrow: address }: Subject, { gameId, status, pot }: Receipt): Promise<string[]> {
  const now = await readGame({ client: chain.client, address }, gameId);
  if (now.status !== status)
    return [`Its transactions leave the game ${status}, but it is ${now.status}. Get a newer receipt.`];
  return now.buyIn * BigInt(now.seats) === pot ? [] : ["The receipt's transactions leave out the lock."];
}

function checkTranscript({ messages, resultHash }: Receipt, transcript: Uint8Array | undefined): Check {
  if (!transcript) return skipped("transcript", "None was given.");
  const result = messages
    .filter((signed) => signed.type === "Result")
    .toSorted((a, b) => a.message.revision - b.message.revision)
    .findLast(({ digest }) => !resultHash || digest === resultHash);
  const signed = result?.message.transcriptHash ?? zeroHash;
  const mismatch = transcriptMismatch(transcript, signed);
  return check("transcript", mismatch ? [mismatch] : [], "Its SHA-256 is the one that the referee signed.");
}
