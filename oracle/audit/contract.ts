// Whether the contract is what it claims to be. Until that is shown, its events and its answers mean nothing.
import type { Address, Hex } from "viem";
import { BytecodeMismatch, checkBytecode, type Identity, type Subject } from "../escrow/identity/bytecode.ts";
import { proveCreation } from "../escrow/identity/creation.ts";
import { requireUsdc } from "../escrow/usdc/token.ts";
import type { Chain } from "../rpc/connection.ts";
import { chainErrorOf } from "../rpc/errors.ts";
import { type Check, check, failed } from "./check.ts";

export type { Subject };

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

export async function checkConstructor(subject: Subject, hash: Hex, block?: number): Promise<Check> {
  try {
    const proof = await proveCreation(subject, hash, block);
    if (proof.by === "address")
      return check("constructor", [], `The release's own constructor created it, in ${hash}.`);
    const details = [
      `${proof.creator} created it in ${hash}. After call ${proof.calls}, its storage holds only what its events account for.`,
      "That was a plain CREATE from a contract, which does not prove which constructor ran. Nor does it rule out an allowance in the token, left by an earlier contract at the same address.",
    ];
    return { name: "constructor", status: "passed", details };
  } catch (error) {
    return mismatch("constructor", error);
  }
}
