// The ways out for a player with no ETH: a signed request for a deposit back, or for a credit.
import type { Address, Hex } from "viem";
import { requireTransferable } from "../escrow/usdc/transferable.ts";
import type { RelayCaps, RelayFacts } from "../games/relay.ts";
import { admitWithdrawal, isRepeatWithdrawal, OWN_REFUND } from "../games/withdrawal.ts";
import { claimFor } from "../games/work.ts";
import type { Claim, Withdrawal } from "../protocol/exits.ts";
import { Problem } from "../protocol/problems.ts";
import { digestOf } from "../protocol/typed-data.ts";
import { provesOwner } from "../rpc/wallets.ts";
import { insertWithdrawal } from "../store/facts.ts";
import { readCredit } from "../store/takings.ts";
import { timeOf } from "./authorization.ts";
import { badSignature, type Refused } from "./bad-signature.ts";
import type { Service } from "./context.ts";
import { catchUp, withIndex } from "./freshness.ts";
import { readGameDocument, type Taken } from "./games.ts";
import { readRelayFacts, recallRelays } from "./store-deposits.ts";
import { requireOperator } from "./store-messages.ts";

/** Stores the request. From then on the deposit cannot be seated, and the sender refunds it. */
export async function takeWithdrawal(service: Service, message: Withdrawal, signature: Hex): Promise<Taken> {
  const { gameId, wallet } = message;
  const caps = requireRelay(service);
  const signed = { message, signature, digest: digestOf(service.deployment, { type: "Withdrawal", message }) };
  function isWanted(facts: RelayFacts): boolean {
    if (isRepeatWithdrawal(facts.game, signed)) return false;
    admitWithdrawal(facts, signed, caps, timeOf(facts.game));
    return true;
  }

  await catchUp(service);
  // The game is asked first, since a smart wallet's signature costs calls to the chain.
  const mayBeNew = isWanted((await recallRelays(service, gameId)).facts);
  await requireOwner(service, wallet, { type: "Withdrawal", ...signed });
  const isNew =
    mayBeNew &&
    (await withIndex(service, "write", async (db, cursor) => {
      requireOperator(service, cursor);
      const [facts] = await readRelayFacts(db, cursor, [gameId]);
      if (!isWanted(facts as RelayFacts)) return false;
      await insertWithdrawal(db, signed);
      return true;
    }));

  if (isNew) {
    service.log.info({ gameId: String(gameId), wallet }, "accepted a withdrawal to relay");
    service.onMessage();
  }
  return { repeat: !isNew, game: await readGameDocument(service, gameId) };
}

/**
 * The sender tries every credit each minute, unasked. So nothing is stored here: the wallet hears why its credit cannot
 * be paid, or has it sent at once. Resolves with the credit, which is 0 where there is none.
 */
export async function takeClaim(service: Service, message: Claim, signature: Hex): Promise<bigint> {
  const { wallet, validBefore } = message;
  const { chain, deployment, setup } = service;
  const now = Math.floor(Date.now() / 1000);
  if (validBefore <= now)
    throw new Problem("authorization_expired", `validBefore is ${validBefore} and the time is ${now}.`);

  await catchUp(service);
  const credit = await withIndex(service, "read", (db, cursor) => {
    requireOperator(service, cursor);
    return readCredit(db, wallet);
  });
  if (credit === 0n) return credit;

  const digest = digestOf(deployment, { type: "Claim", message });
  await requireOwner(service, wallet, { type: "Claim", digest, signature });
  await requireTransferable(chain, { ...deployment, token: setup.token, wallet }, "out of the escrow", credit);
  service.onAsked(claimFor(wallet));
  return credit;
}

function requireRelay({ relay, key }: Service): RelayCaps {
  if (!relay) throw new Problem("relay_off", "This oracle does not relay withdrawals.", { hint: OWN_REFUND });
  if (!key) throw new Problem("read_only", "This oracle has no operator key, so it cannot relay.");
  return relay;
}

async function requireOwner(service: Service, wallet: Address, signed: Refused): Promise<void> {
  if (await provesOwner(service.chain.client, service.deployment.escrow, { ...signed, wallet })) return;
  throw await badSignature(service, signed, `the wallet ${wallet}`);
}
