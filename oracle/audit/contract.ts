// Whether the contract is what it claims to be. Until that is shown, its events and its answers mean nothing.
import type { Address, Hex } from "viem";
import { BytecodeMismatch, checkBytecode, checkCreation, type Identity } from "../chain/bytecode.ts";
import { chainErrorOf } from "../chain/errors.ts";
import type { Chain } from "../chain/rpc.ts";
import { requireUsdc } from "../chain/token.ts";
import { type Check, check, failed } from "./check.ts";
import { readTransaction } from "./transactions.ts";

/** A contract whose code is a release's. */
export interface Subject extends Identity {
  chain: Chain;
  escrow: Address;
}

function mismatch(name: string, error: unknown): Check {
  if (error instanceof BytecodeMismatch) return failed(name, error.message);
  throw error;
}

/** Checks the bytecode and the token. There is a `subject` only where the bytecode passed. */
export async function identify(chain: Chain, escrow: Address): Promise<{ checks: Check[]; subject?: Subject }> {
  let identity: Identity;
  try {
    identity = await checkBytecode({ client: chain.client, address: escrow }, chain.network.chainId);
  } catch (error) {
    return { checks: [mismatch("bytecode", error)] };
  }
  const bytecode = check("bytecode", [], `It is release ${identity.release.version}, with every immutable right.`);
  return { checks: [bytecode, await checkToken(chain, identity.token)], subject: { ...identity, chain, escrow } };
}

async function checkToken(chain: Chain, token: Address): Promise<Check> {
  try {
    await requireUsdc(chain, token);
  } catch (error) {
    if (chainErrorOf(error)) throw error;
    return failed("token", (error as Error).message);
  }
  const { usdc, name } = chain.network;
  return check("token", [], usdc ? `It is USDC on ${name}.` : "It has 6 decimals. A local chain has no real USDC.");
}

export async function checkConstructor({ chain, escrow, release }: Subject, hash: Hex): Promise<Check> {
  try {
    checkCreation(escrow, release, await readTransaction(chain, hash));
  } catch (error) {
    return mismatch("constructor", error);
  }
  return check("constructor", [], `The release's own constructor created it, in ${hash}.`);
}
