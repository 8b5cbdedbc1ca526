// A deposit at the operator's cost. The oracle carries the signature, and only the chain is believed about the outcome.
import type { Address, Hex } from "viem";
import { type Link, readActivity, readStake } from "../../escrow/contract.ts";
import { depositAuthorization, isUsed } from "../../escrow/usdc/authorization.ts";
import type { EscrowEvent } from "../../games/ledger.ts";
import { authorizationUsed } from "../../games/relay.ts";
import { Problem } from "../../protocol/problems.ts";
import { sleep } from "../../protocol/time.ts";
import { readBlock } from "../../rpc/blocks.ts";
import { ChainError, explain } from "../../rpc/errors.ts";
import { outlastLag } from "../../rpc/lag.ts";
import type { OracleClientOptions } from "../oracle.ts";
import { findEvent } from "./find-event.ts";
import type { Offer, OfferPins } from "./offer.ts";
import { relayDeposit } from "./relay.ts";
import type { PlayerWallet } from "./wallet.ts";

/** Whoever holds the signature can make the deposit for this long, whatever the oracle has answered. */
const VALID_SECONDS = 300;

/** Resolves with the hash of the deposit's transaction, once that is mined. */
export async function depositByRelay(
  pins: OfferPins,
  wallet: PlayerWallet,
  { gameId, token, buyIn }: Offer,
  oracle: OracleClientOptions,
): Promise<Hex> {
  const { chain, escrow } = pins;
  const contract = { client: chain.client, address: escrow };
  const head = await readBlock(chain, "latest");
  const before = await readActivity(contract, head.hash);
  // An idle local chain has an old head. No other clock counts, so that a wrong one cannot lengthen the signature's life.
  const now = chain.network.name === "local" ? Math.max(head.timestamp, Math.floor(Date.now() / 1000)) : head.timestamp;
  const terms = { gameId, wallet: wallet.address, validBefore: BigInt(now + VALID_SECONDS) };
  const authorization = await depositAuthorization(chain, { ...terms, escrow, token, buyIn });
  if (await isUsed(chain, authorization, head.hash)) throw authorizationUsed(terms);
  const signature = await wallet.signTypedData(authorization);

  // A deposit can be mined and refunded between two looks, and then only the token still shows it.
  const wasMade = async (): Promise<boolean> =>
    (await readStake(contract, gameId, wallet.address)) !== "none" || isUsed(chain, authorization);
  for (const started = Date.now(); !(await wasMade());) {
    const waited = Date.now() - started;
    if (waited > VALID_SECONDS * 1000)
      throw new Error(
        `The oracle did not relay the deposit in ${VALID_SECONDS / 60} minutes, and its signature is void.`,
      );
    try {
      await relayDeposit(oracle, { ...terms, signature });
    } catch (error) {
      if (await wasMade()) break;
      if (error instanceof Problem && error.document.status < 429) throw error;
      // No answer is not a refusal: the oracle may have stored the request.
      throw new Error(
        `${explain(error)} If the oracle has the signature, the deposit can still be made in the next ${VALID_SECONDS / 60} minutes.`,
        { cause: error },
      );
    }
    await sleep(Math.min(2 * chain.network.blockMs + waited / 2, 5_000));
  }
  // The node that has just shown the deposit may not be the one that answers next.
  return outlastLag(() => findDeposit(pins, gameId, wallet.address, before));
}

async function findDeposit(pins: OfferPins, gameId: bigint, wallet: Address, floor: Link): Promise<Hex> {
  const isDeposit = (event: EscrowEvent): boolean =>
    event.name === "Deposited" && event.gameId === gameId && event.wallet === wallet;
  const found = await findEvent(pins, floor, isDeposit);
  if (found) return found.transactionHash;
  throw new ChainError(
    "behind",
    `The deposit for game ${gameId} is made, but the provider does not show its transaction.`,
  );
}
