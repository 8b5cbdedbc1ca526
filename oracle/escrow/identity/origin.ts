// The check of an escrow's creation for someone who has not read its history, and would rather not.
import { type Address, BaseError, type Hex } from "viem";
import { findBlock } from "../../rpc/blocks.ts";
import { clientOf, transportOf } from "../../rpc/client.ts";
import type { Chain } from "../../rpc/connection.ts";
import { chainErrorOf, fromReply } from "../../rpc/errors.ts";
import { UnknownTransaction } from "../../rpc/mined.ts";
import type { RpcRequest } from "../../rpc/provider.ts";
import type { EscrowLog } from "../logs.ts";
import type { Subject } from "./bytecode.ts";
import { proveCreation } from "./creation.ts";
import { findFirstCall } from "./first-call.ts";

export interface Leads {
  /** A game that exists. */
  gameId: bigint;
  deploymentTransaction?: Hex | undefined;
}

/** The first calls of the escrows that have passed. Only a reorg can change how one was created. */
const passed = new WeakMap<Chain, Map<Address, EscrowLog>>();

/** Finds the creation, and checks it as an audit does. Throws `BytecodeMismatch` where it fails. */
export async function requireSoundCreation(given: Subject, { gameId, deploymentTransaction }: Leads): Promise<void> {
  const subject = { ...given, chain: withSortedErrors(given.chain) };
  const { chain, escrow } = subject;
  const known = passed.get(given.chain) ?? new Map<Address, EscrowLog>();
  const earlier = known.get(escrow);
  if (earlier && (await findBlock(chain, earlier.blockNumber))?.hash === earlier.blockHash) return;

  if (deploymentTransaction) {
    try {
      await proveCreation(subject, deploymentTransaction);
      return;
    } catch (error) {
      // A node that cannot find it by its hash may still have its block.
      if (!(error instanceof UnknownTransaction)) throw error;
    }
  }
  const first = await findFirstCall(chain, escrow, gameId);
  await proveCreation(subject, first.transactionHash, first.blockNumber);
  passed.set(given.chain, known.set(escrow, first));
}

/** A browser wallet passes on its node's errors raw. The walk needs them sorted, to tell a cap on logs from an outage. */
function withSortedErrors(chain: Chain): Chain {
  async function request(call: RpcRequest): Promise<unknown> {
    try {
      return await chain.client.request(call as never);
    } catch (error) {
      if (!(error instanceof BaseError)) throw error;
      const place = { method: call.method, status: 200, url: "wallet:" };
      throw chainErrorOf(error) ?? fromReply({ ...error, message: error.details }, place);
    }
  }
  return { ...chain, client: clientOf(chain.network, transportOf(request)) };
}
