// Handing stored bytes to the providers.
import { explain, sendRefusalOf } from "../rpc/errors.ts";
import { type InFlight, latestAttempt } from "../store/transactions.ts";
import type { SenderContext } from "./context.ts";
import type { Flights, Refusal } from "./flights.ts";

/** Sends a transaction's latest attempt, and notes the answer. `frontNonce` is the lowest that waits to be mined. */
export async function broadcast(
  context: SenderContext,
  flights: Flights,
  transaction: InFlight,
  frontNonce: number,
): Promise<void> {
  const { maxInFlight, clock, log } = context;
  const sent = flights.sending(transaction, frontNonce, clock.now());
  const refusal = await send(context, transaction);
  const wasWhole = flights.windowAt(clock.now()) === maxInFlight;
  flights.answered(sent, refusal, frontNonce, clock.now());
  if (wasWhole && flights.windowAt(clock.now()) < maxInFlight)
    log.warn({ reason: refusal?.words }, "the provider holds fewer transactions than ISLAND_MAX_IN_FLIGHT");
}

async function send({ chain, log }: SenderContext, transaction: InFlight): Promise<Refusal | undefined> {
  const { raw, nonce } = latestAttempt(transaction);
  try {
    await chain.client.request({ method: "eth_sendRawTransaction", params: [raw] });
    return undefined;
  } catch (error) {
    const words = explain(error);
    log.debug({ nonce, reason: words }, "a broadcast was not accepted");
    const kind = sendRefusalOf(error) ?? "provider";
    return kind === "known" ? undefined : { kind, words };
  }
}
