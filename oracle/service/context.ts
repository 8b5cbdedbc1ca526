import type { Address } from "viem";
import type { EventStream } from "../feed/stream.ts";
import type { BuyInLimits } from "../games/admission.ts";
import type { Call } from "../games/work.ts";
import type { Running } from "../monitor/context.ts";
import type { RuleSet } from "../rules/rule-set.ts";

/** What the use cases work with. */
export interface Service extends Running {
  events: EventStream;
  referees: Address[];
  /** Those that the operator has added. */
  ruleSets: RuleSet[];
  /** The text of their modules, for the approval page. */
  ruleSources: string[];
  limits: BuyInLimits;
  /** How many deposits may be relayed. Undefined where the relay is off. */
  relay: { perGame: number; perDay: number } | undefined;
  /** The address that people and agents reach this oracle at, with no slash at its end. */
  publicUrl: () => string;
  /** Whether the oracle serves no approval page. */
  approveElsewhere: boolean;
  /** Called with a call that is due, and that somebody wants tried now. */
  onAsked(call: Call): void;
  /** Called once a message is on disk. */
  onMessage(): void;
}
