// Who may connect. A player who could use up every connection would silence the others, and so have them ejected.
import ipaddr from "ipaddr.js";
import type { SMTPServerSession } from "smtp-server";
import { Refusal } from "./refusal.ts";

export const MOST_CONNECTIONS = { inAll: 500, ofOneSender: 20 };

/** An IPv4 address, or an IPv6 /64. */
export function networkOf(address: string): string {
  const ip = ipaddr.process(address);
  return ip.toByteArray().slice(0, 8).join();
}

export class Doorway {
  /** The sender of each open session, by its id. */
  readonly #open = new Map<string, string>();
  readonly #onFull: () => void;

  /** `onFull` hears of each sender who is turned away for what others have done. */
  constructor(onFull: () => void) {
    this.#onFull = onFull;
  }

  /** Null lets the session in. */
  admit(session: SMTPServerSession): Refusal | null {
    const sender = networkOf(session.remoteAddress);
    const own = [...this.#open.values()].filter((other) => other === sender).length;
    if (own >= MOST_CONNECTIONS.ofOneSender)
      return new Refusal(421, `One sender may have ${MOST_CONNECTIONS.ofOneSender} connections.`);
    if (this.#open.size >= MOST_CONNECTIONS.inAll) {
      this.#onFull();
      return new Refusal(421, "The referee is busy. Try again.");
    }
    this.#open.set(session.id, sender);
    return null;
  }

  leave({ id }: SMTPServerSession): void {
    this.#open.delete(id);
  }
}
