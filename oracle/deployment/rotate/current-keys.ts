// The escrow's keys as they stand, and which rotations can follow from there.
import type { Address } from "viem";
import type { Connected } from "../../client/approver/signing-request.ts";
import { escrowAbi, readSetup } from "../../escrow/contract.ts";
import { formatTime } from "../../protocol/dates.ts";
import { readBlock, readNoOlderThanHead } from "../../rpc/blocks.ts";
import type { Chain } from "../../rpc/connection.ts";
import { requireTwoKeys } from "../setup.ts";
import { KEY_ROLES, type KeyRole, type Rotation } from "./file.ts";

export interface CurrentKeys extends Record<KeyRole, Address> {
  chain: Chain;
  pins: Connected;
  nonce: bigint;
  /** The chain's time. */
  now: number;
}

/** `escrow` must come from the reader's own settings, and never from a rotation's file. */
export async function readCurrentKeys(chain: Chain, escrow: Address): Promise<CurrentKeys> {
  const { client, network } = chain;
  await readNoOlderThanHead(chain);
  const { operator, approver } = await readSetup({ client, address: escrow });
  const [nonce, head] = await Promise.all([
    client.readContract({ address: escrow, abi: escrowAbi, functionName: "rotationNonce" }),
    readBlock(chain, "latest"),
  ]);
  return { chain, pins: { client, chainId: network.chainId, escrow }, operator, approver, nonce, now: head.timestamp };
}

/** A key that is left out stays. The signatures will be good for `hours`. */
export type Changes = Partial<Record<KeyRole, Address>> & { hours: number };

export function proposeRotation(current: CurrentKeys, changes: Changes): Rotation {
  const { pins, nonce, now } = current;
  const { operator = current.operator, approver = current.approver, hours } = changes;
  const rotation: Rotation = {
    version: 1,
    chainId: pins.chainId,
    escrow: pins.escrow,
    message: { operator, approver, nonce, deadline: now + hours * 3_600 },
    signatures: { operator: null, approver: null },
  };
  requireLive(rotation, current);
  return rotation;
}

/** The roles whose keys it changes. */
export const newRoles = ({ message }: Rotation, current: CurrentKeys): KeyRole[] =>
  KEY_ROLES.filter((role) => message[role] !== current[role]);

const isHere = ({ chainId, escrow }: Rotation, { pins }: CurrentKeys): boolean =>
  chainId === pins.chainId && escrow === pins.escrow;

const hasItsKeys = (rotation: Rotation, current: CurrentKeys): boolean => newRoles(rotation, current).length === 0;

export const isDone = (rotation: Rotation, current: CurrentKeys): boolean =>
  isHere(rotation, current) && rotation.message.nonce < current.nonce && hasItsKeys(rotation, current);

/** Refuses a rotation that the contract would refuse, or that nobody can have meant. */
export function requireLive(rotation: Rotation, current: CurrentKeys): void {
  const { chainId, escrow, message } = rotation;
  const { pins, nonce, now } = current;
  if (!isHere(rotation, current))
    throw new Error(`That rotation is for ${escrow} on chain ${chainId}, not for ${pins.escrow} on ${pins.chainId}.`);
  if (message.nonce !== nonce)
    throw new Error(`That rotation has nonce ${message.nonce}, and the escrow's is now ${nonce}. Propose a new one.`);
  if (message.deadline < now)
    throw new Error(`That rotation expired at ${formatTime(message.deadline)}. Propose a new one.`);
  requireTwoKeys(message);
  if (hasItsKeys(rotation, current)) throw new Error("Those are the escrow's keys already.");
  if (message.approver === current.operator)
    throw new Error("The new approver is the current operator, whose key has been on the oracle's machine.");
}
