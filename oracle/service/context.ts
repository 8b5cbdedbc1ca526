import type { Address } from "viem";
import type { EventStream } from "../feed/stream.ts";
import type { BuyInLimits } from "../games/admission.ts";
import type { Call } from "../games/work.ts";
import type { Running } from "../monitor/context.ts";
import type { Block } from "../rpc/blocks.ts";
import type { GasUsed } from "../rpc/simulate.ts";

/** What the use cases work with. */
export interface Service extends Running {
  events: EventStream;
  referees: Address[];
  limits: BuyInLimits;
  /** How many deposits may be relayed. Undefined where the relay is off. */
  relay: { perGame: number; perDay: number } | undefined;
  /** The address that people and agents reach this oracle at, with no slash at its end. */
  publicUrl: () => string;
  /**
   * Called with what some messages would make due as of `head`, before they are known to be accepted. Gives the calls
   * that would succeed now, and none if a reorg has taken `head` out.
   */
  onExpected(calls: Call[], head: Block): Promise<Call[]>;
  /** Called with deposits that are being simulated together. Those that pass are about to be stored. */
  onSimulating(calls: Call[], gasUsed: Promise<GasUsed>): void;
  /** Called with a call that is due, and that somebody wants tried now. */
  onAsked(call: Call): void;
  /** Called once a message is on disk. */
  onMessage(): void;
}
