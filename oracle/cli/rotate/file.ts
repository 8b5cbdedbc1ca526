// A rotation on its way between machines. It holds no secret, and whoever reads it believes only the chain.
import type { Address } from "viem";
import { z } from "zod";
import type { Settings } from "../../app/settings.ts";
import type { Connected } from "../../client/approver/signing-request.ts";
import { requireTwoKeys } from "../../deployment/deploy.ts";
import { escrowAbi, readSetup } from "../../escrow/contract.ts";
import { address, object, signature, uint32, uint256 } from "../../protocol/fields.ts";
import { readBlock } from "../../rpc/blocks.ts";
import type { Chain } from "../../rpc/connection.ts";
import { connectChain } from "../command.ts";
import { type JsonFile, jsonFile } from "../json-file.ts";
import { formatTime, table } from "../terminal.ts";

export const KEY_ROLES = ["operator", "approver"] as const;
export type KeyRole = (typeof KEY_ROLES)[number];

export const rotationSchema = object({
  version: z.literal(1, "must be 1 (a number), the only version that this release knows"),
  chainId: uint32,
  escrow: address,
  /** The signed `Rotation`, which names the new keys. Its deadline fits a date, so that a signer can read it. */
  message: object({ operator: address, approver: address, nonce: uint256, deadline: uint32 }),
  /** By the current keys. */
  signatures: object({ operator: signature.nullish(), approver: signature.nullish() }),
  /** By the new keys, each over its `KeyProof`. */
  proofs: object({ operator: signature.nullish(), approver: signature.nullish() }).nullish(),
});

export type Rotation = z.output<typeof rotationSchema>;

export const rotationFile = (path: string): JsonFile<Rotation> => jsonFile(path, "The rotation file", rotationSchema);

/** The escrow of this machine's own settings, as it stands. */
export interface Standing extends Record<KeyRole, Address> {
  chain: Chain;
  pins: Connected;
  nonce: bigint;
  /** The chain's time. */
  now: number;
}

export async function readStanding(settings: Settings): Promise<Standing> {
  const escrow = settings.required("escrow");
  const chain = await connectChain(settings);
  const { client, network } = chain;
  const { operator, approver } = await readSetup({ client, address: escrow });
  const [nonce, head] = await Promise.all([
    client.readContract({ address: escrow, abi: escrowAbi, functionName: "rotationNonce" }),
    readBlock(chain, "latest"),
  ]);
  return { chain, pins: { client, chainId: network.chainId, escrow }, operator, approver, nonce, now: head.timestamp };
}

const isHere = ({ chainId, escrow }: Rotation, { pins }: Standing): boolean =>
  chainId === pins.chainId && escrow === pins.escrow;

const hasItsKeys = ({ message }: Rotation, standing: Standing): boolean =>
  KEY_ROLES.every((role) => message[role] === standing[role]);

export const isDone = (rotation: Rotation, standing: Standing): boolean =>
  isHere(rotation, standing) && rotation.message.nonce < standing.nonce && hasItsKeys(rotation, standing);

/** Refuses a rotation that the contract would refuse, or that nobody can have meant. */
export function requireLive(rotation: Rotation, standing: Standing): void {
  const { chainId, escrow, message } = rotation;
  const { pins, nonce, now } = standing;
  if (!isHere(rotation, standing))
    throw new Error(`That rotation is for ${escrow} on chain ${chainId}, not for ${pins.escrow} on ${pins.chainId}.`);
  if (message.nonce !== nonce)
    throw new Error(`That rotation has nonce ${message.nonce}, and the escrow's is now ${nonce}. Propose a new one.`);
  if (message.deadline < now)
    throw new Error(`That rotation expired at ${formatTime(message.deadline)}. Propose a new one.`);
  requireTwoKeys(message);
  if (hasItsKeys(rotation, standing)) throw new Error("Those are the escrow's keys already.");
  if (message.approver === standing.operator)
    throw new Error("The new approver is the current operator, whose key has been on the oracle's machine.");
}

export function describeRotation({ escrow, message }: Rotation, standing: Standing): string[] {
  return [
    `A rotation of ${escrow} on ${standing.chain.network.name}, good until ${formatTime(message.deadline)}:`,
    ...table(
      KEY_ROLES.map((role) => [
        role,
        standing[role],
        message[role] === standing[role] ? "stays" : `becomes ${message[role]}`,
      ]),
    ),
  ];
}
