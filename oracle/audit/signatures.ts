// Which of a game's messages were really signed by the key that they need. The chain says whose keys those are.
import type { Address } from "viem";
import { calldata, checkSignature } from "../escrow/contract.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import { ROUTES, type Signed } from "../protocol/messages.ts";
import { recoverQuickly } from "../protocol/recover.ts";
import { digestOf } from "../protocol/typed-data.ts";
import { chainErrorOf } from "../rpc/errors.ts";
import { readTransaction } from "../rpc/mined.ts";
import { type MinedCall, eventsNamed } from "./calls.ts";
import type { Subject } from "./contract.ts";

export type Rotated = Extract<EscrowEvent, { name: "Rotated" }>;

/** One game as the chain shows it. */
export interface GameRecord {
  opened: Extract<EscrowEvent, { name: "Opened" }>;
  calls: MinedCall[];
  /** All of the escrow's, from the deployment on. */
  rotations: Rotated[];
}

export const keysAt = (rotations: Rotated[], serial: number): Rotated =>
  rotations.findLast((rotation) => rotation.serial < serial) as Rotated;

/** The approver at the call with `serial`, and each one since. A later one can still vouch for what was done. */
function approversSince(rotations: Rotated[], serial: number): Address[] {
  const first = keysAt(rotations, serial);
  return rotations.filter((rotation) => rotation.serial >= first.serial).map(({ approver }) => approver);
}

/** A rotation takes back the old approver's word on every step that has not been mined yet. */
export const mayDecide = (rotations: Rotated[], signer: Address, serial: number): boolean =>
  approversSince(rotations, serial).includes(signer);

export async function sortMessages(
  subject: Subject,
  game: GameRecord,
  messages: Signed[],
): Promise<{ genuine: Signed[]; failures: string[] }> {
  const genuine: Signed[] = [];
  const failures: string[] = [];
  for (const [i, signed] of messages.entries()) {
    const fault = await faultOf(subject, game, signed);
    if (fault) failures.push(`The ${signed.type} of game ${game.opened.gameId} (messages[${i}]) ${fault}.`);
    else genuine.push(signed);
  }
  return { genuine, failures };
}

async function faultOf(subject: Subject, game: GameRecord, signed: Signed): Promise<string | undefined> {
  const { opened, rotations } = game;
  const { signer, signature } = signed;
  const digest = digestOf({ chainId: subject.chain.network.chainId, escrow: subject.escrow }, signed);
  if (digest !== signed.digest)
    return `does not match its signature: a signed field or the digest was changed, since it hashes to ${digest} and not ${signed.digest}`;
  if (signed.message.gameId !== opened.gameId) return `is for game ${signed.message.gameId}`;

  const { role } = ROUTES[signed.type];
  // An approver who was replaced before the game opened has no say in it.
  const entitled = role === "referee" ? [opened.referee] : approversSince(rotations, opened.serial);
  if (!entitled.includes(signer))
    return `names the signer ${signer}, but the game's ${role} on chain is ${[...new Set(entitled)].join(" or ")}`;

  const recovered = await recoverQuickly(digest, signature);
  if (recovered?.signer === signer && recovered.signature === signature) return undefined;
  if (role === "referee") return `does not have the signature of the referee ${signer}`;
  if (await signedByContract(subject, game, signed)) return undefined;
  return `does not have the signature of the approver ${signer}. If that is a Safe whose owners have changed, use an archive node`;
}

/** A Safe disowns old signatures when its owners change, so its answer today is not the only evidence. */
async function signedByContract(subject: Subject, game: GameRecord, signed: Signed): Promise<boolean> {
  const escrow = { client: subject.chain.client, address: subject.escrow };
  const { signer, digest, signature } = signed;
  if ((await checkSignature(escrow, signer, digest, signature)) === signature) return true;
  if (signed.type === "Settlement" && (await wasHonoured(subject, game, signed))) return true;

  const steps = game.calls.filter(({ events: [first] }) => first?.name !== "Deposited" && first?.name !== "Refunded");
  for (const { blockHash } of steps.toReversed()) {
    try {
      if ((await checkSignature(escrow, signer, digest, signature, blockHash)) === signature) return true;
    } catch (error) {
      // The node has pruned that block's state, and so that of the older ones.
      if (["refused", "behind"].includes(chainErrorOf(error)?.fault ?? "")) return false;
      throw error;
    }
  }
  return false;
}

/** Whether the escrow itself accepted this very signature, which stays true for ever. */
async function wasHonoured(
  { chain, escrow }: Subject,
  { calls, rotations }: GameRecord,
  { message, signer, signature }: Signed<"Settlement">,
): Promise<boolean> {
  const [settled] = eventsNamed(calls, "Settled");
  if (!settled || keysAt(rotations, settled.serial).approver !== signer) return false;
  if (settled.prize !== message.prize || settled.fee !== message.fee) return false;
  const { to, input } = await readTransaction(chain, settled.transactionHash);
  const { gameId, winners, resultHash } = message;
  return (
    to?.toLowerCase() === escrow.toLowerCase() &&
    input === calldata({ kind: "settle", functionName: "settle", args: [gameId, winners, resultHash, signature] })
  );
}
