// Where webhooks go, and which of them each place wants.
import { type Address, isAddressEqual } from "viem";
import type { WebhookOptions } from "./post.ts";

export interface Receiver extends WebhookOptions {
  /** Its deliveries are stored under this, so its URL and its secret can change while some wait. */
  name: string;
  /** The types to send, such as `game.settled` or `alert.*`. By default, all. */
  events?: string[] | undefined;
  /** Send only what is about these referees' games. An alert about no game is then left out. */
  referees?: Address[] | undefined;
}

/** The name of the receiver that is given by itself, and not in a list. */
export const MAIN = "";

const matches = (pattern: string, type: string): boolean =>
  pattern.endsWith("*") ? type.startsWith(pattern.slice(0, -1)) : type === pattern;

export function wants({ events, referees }: Receiver, type: string, referee: Address | undefined): boolean {
  if (events && !events.some((pattern) => matches(pattern, type))) return false;
  return !referees || (referee !== undefined && referees.some((wanted) => isAddressEqual(wanted, referee)));
}

/** Throws where two have one name, since each would take deliveries that are the other's. */
export function receiversOf(main: WebhookOptions | undefined, named: Receiver[] = []): Receiver[] {
  const names = new Set([MAIN, ...named.map(({ name }) => name)]);
  if (names.size <= named.length) throw new RangeError("Each receiver in the list needs a name of its own.");
  return main ? [{ ...main, name: MAIN }, ...named] : named;
}
