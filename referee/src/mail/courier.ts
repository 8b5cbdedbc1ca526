// Hands the outbox's letters to the relay, and tries again until the relay has each one.
import { Alarm, type Clock } from "island-escrow/table";
import type { NodemailerError } from "nodemailer";
import type { Logger } from "pino";
import { HOUR_MS } from "../game/time.ts";
import { LONGEST_PAUSE_MS, type Outbox, type Posted } from "../store/outbox.ts";
import { LETTERS_AT_ONCE, type Relay } from "./relay.ts";

const RETRY_MS = 1_000;
/** The longest pause while the relay takes nothing. */
const RELAY_PAUSE_MS = 30_000;
const GIVE_UP_MS = 48 * HOUR_MS;

export interface CourierOptions {
  relay: Relay;
  /** Whether the relay takes a letter of the referee's to itself. */
  probe: () => Promise<boolean>;
  outbox: Outbox;
  clock: Clock;
  log: Logger;
  signal: AbortSignal;
  onError: (error: unknown) => void;
}

/** A fault's own message may name the relay or the player. */
const factsOf = ({ code, responseCode }: NodemailerError): object => ({ code, status: responseCode });

/** One refusal is not enough: the probe may have passed on the last of a quota that this letter just missed. */
function isHopeless({ attempts, postedAt }: Posted, { responseCode = 0 }: NodemailerError, now: number): boolean {
  return attempts > 0 && (responseCode >= 500 || now > postedAt + GIVE_UP_MS);
}

/** Runs until the signal aborts. */
export async function runCourier({ relay, probe, outbox, clock, log, signal, onError }: CourierOptions): Promise<void> {
  const pause = (ms: number): Promise<void> => clock.sleep(ms, signal).catch(() => {});
  /** By recipient. Each has one letter under way at a time, so none overtakes another. */
  const underWay = new Map<string, Promise<void>>();
  let relayFaults = 0;

  /** While the disk is full it is the note that is tried again, and not the letter. */
  async function note(write: () => void): Promise<void> {
    do {
      try {
        return write();
      } catch (error) {
        onError(error);
        await pause(RELAY_PAUSE_MS);
      }
    } while (!signal.aborted);
  }

  function waitForRelay(fault: NodemailerError): Promise<void> {
    if (relayFaults === 0) log.warn(factsOf(fault), "the relay takes no mail, and every letter is kept");
    relayFaults += 1;
    return pause(Math.min(relayFaults * RETRY_MS, RELAY_PAUSE_MS));
  }

  function blameRecipient(posted: Posted, fault: NodemailerError): Promise<void> {
    const now = clock.now();
    const givesUp = isHopeless(posted, fault, now);
    log.warn({ letter: posted.id, ...factsOf(fault), givesUp }, "one recipient did not take a letter");
    const pauseMs = Math.min(RETRY_MS * 2 ** posted.attempts, LONGEST_PAUSE_MS);
    return note(() => (givesUp ? outbox.close(posted, "failed", now) : outbox.postpone(posted, now + pauseMs)));
  }

  async function deliver(posted: Posted): Promise<void> {
    const fault = await relay.send(posted.letter, posted.id).then(
      () => undefined,
      (error: NodemailerError) => error,
    );
    if (fault && signal.aborted) return;
    if (fault && !(await probe())) return waitForRelay(fault);
    if (relayFaults > 0) log.info("the relay takes mail again");
    relayFaults = 0;
    return fault ? blameRecipient(posted, fault) : note(() => outbox.close(posted, "sent", clock.now()));
  }

  const alarm = new Alarm(clock, signal);

  function startDeliveries(): void {
    const due = outbox.recipientsDue(clock.now(), LETTERS_AT_ONCE).filter((recipient) => !underWay.has(recipient));
    for (const recipient of due.slice(0, LETTERS_AT_ONCE - underWay.size)) {
      const delivering = deliver(outbox.firstFor(recipient)).finally(() => {
        underWay.delete(recipient);
        alarm.ring();
      });
      underWay.set(recipient, delivering);
    }
  }

  outbox.on("posted", () => alarm.ring());
  while (!signal.aborted) {
    try {
      startDeliveries();
    } catch (error) {
      onError(error);
    }
    await alarm.sleep(RETRY_MS);
  }
  relay.close();
  await Promise.all(underWay.values());
}
