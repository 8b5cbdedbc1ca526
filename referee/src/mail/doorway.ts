// Who may connect. A player who could use up every connection would silence the others, and so have them ejected.
import ipaddr from "ipaddr.js";
import type { Clock } from "island-escrow/table";
import type { SMTPServerSession } from "smtp-server";
import { Refusal } from "./refusal.ts";

export const MOST_CONNECTIONS = { inAll: 500, ofOneSender: 20 };

/** An IPv4 address, or an IPv6 /64. */
function senderOf({ remoteAddress }: SMTPServerSession): string {
  const ip = ipaddr.process(remoteAddress);
  return ip.toByteArray().slice(0, 8).join();
}

export class Doorway {
  /** When a sender was last turned away for what others had done. */
  lastFullAt = -Infinity;
  /** The sender of each open session, by its id. */
  readonly #open = new Map<string, string>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Null lets the session in. */
  admit(session: SMTPServerSession): Refusal | null {
    const sender = senderOf(session);
    const own = [...this.#open.values()].filter((other) => other === sender).length;
    if (own >= MOST_CONNECTIONS.ofOneSender)
      return new Refusal(421, `One sender may have ${MOST_CONNECTIONS.ofOneSender} connections.`);
    if (this.#open.size >= MOST_CONNECTIONS.inAll) {
      this.lastFullAt = this.#clock.now();
      return new Refusal(421, "The referee is busy. Try again.");
    }
    this.#open.set(session.id, sender);
    return null;
  }

  leave({ id }: SMTPServerSession): void {
    this.#open.delete(id);
  }
}
