// The referee's letter to itself. It takes the way of a turn and of its reply: the relay, the MX record and the port.
import { createHash, randomUUID } from "node:crypto";
import type { Clock } from "island-escrow/table";
import type { NodemailerError } from "nodemailer";
import { MINUTE_MS } from "../game/time.ts";
import type { Life } from "../store/life.ts";
import type { Relay, RelayOptions } from "./relay.ts";

export const ECHO_MINUTES = 5;
const SUBJECT = /^Subject: Island probe ([\w-]+)/m;

interface EchoOptions extends Pick<RelayOptions, "address" | "relayUrl"> {
  relay: Relay;
  life: Life;
  clock: Clock;
  signal: AbortSignal;
  onError: (error: unknown) => void;
}

export class Echo {
  readonly #options: EchoOptions;
  /** A hash, since the URL may hold a password. */
  readonly #route: string;
  /** By the secret in its subject, each letter that is waited for. */
  readonly #awaited = new Map<string, AbortController>();

  constructor(options: EchoOptions) {
    this.#options = options;
    this.#route = createHash("sha256").update(`${options.address} ${options.relayUrl}`).digest("hex");
  }

  /** Resolves once the relay has taken one. A relay that counts the domain as its own must at least have a postmaster. */
  handOver(): Promise<unknown> {
    const { address } = this.#options;
    return this.#send(address).catch((error: NodemailerError) => {
      if (error.command !== "RCPT TO") throw error;
      return this.#send(address.replace(/.*@/, "postmaster@"));
    });
  }

  /**
   * Rejects where one does not come back. Some relays never deliver to their own sender, so that
   * counts only once one has come back by this route.
   */
  async probe(): Promise<void> {
    const { life, onError } = this.#options;
    const trip = this.roundTrip(ECHO_MINUTES);
    if (life.read().echoedThrough === this.#route) return trip;
    trip.catch(onError);
  }

  /** Whether this mail is such a letter. A bounce of one has the subject only in its body. */
  takes(raw: Buffer): boolean {
    const [, secret] = SUBJECT.exec(raw.toString("latin1", 0, raw.indexOf("\r\n\r\n"))) ?? [];
    if (secret === undefined) return false;
    this.#awaited.get(secret)?.abort();
    return true;
  }

  /** Rejects where one does not come back within so many minutes. */
  async roundTrip(minutes: number): Promise<void> {
    const { address, life, clock, signal } = this.#options;
    const [secret, arrival] = [randomUUID(), new AbortController()];
    this.#awaited.set(secret, arrival);
    try {
      await this.#send(address, secret).catch(({ code, responseCode }: NodemailerError) => {
        const advice = "Check REFEREE_RELAY_URL, and the relay's quota.";
        throw new Error(`The relay did not take the referee's letter to itself (${responseCode ?? code}). ${advice}`);
      });
      // A minute at a time, so that one jump of the clock does not use the wait up.
      const ending = AbortSignal.any([arrival.signal, signal]);
      for (let minute = 0; minute < minutes; minute++) await clock.sleep(MINUTE_MS, ending).catch(() => {});
    } finally {
      this.#awaited.delete(secret);
    }
    if (!arrival.signal.aborted)
      throw new Error("The referee's letter to itself did not come back. Check its relay, its MX record and its port.");
    if (life.read().echoedThrough !== this.#route) life.noteEcho(this.#route);
  }

  #send(to: string, secret = randomUUID()): Promise<unknown> {
    const text = "The referee is testing its own mail.\n";
    return this.#options.relay.send({ to, subject: `Island probe ${secret}`, text, isAutomatic: true }, secret);
  }
}
