import type { Logger } from "pino";
import type { Address } from "viem";
import type { EscrowSetup } from "../chain/escrow.ts";
import type { Chain } from "../chain/rpc.ts";
import type { BuyInLimits } from "../games/admission.ts";
import type { Indexer } from "../indexer/indexer.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import type { OperatorKey } from "../sender/key.ts";
import type { Store } from "../store/store.ts";
import type { Alert } from "./notify/notices.ts";

/** What the use cases work with. */
export interface Service {
  deployment: Deployment;
  /** As read at the start. The keys can be rotated since: the cursor has the current ones. */
  setup: EscrowSetup;
  referees: Address[];
  limits: BuyInLimits;
  /** The address of the operator key that this process holds, if it holds one. */
  operator: Address | undefined;
  /** How that key is doing. */
  key: Pick<OperatorKey, "isFailing" | "failures"> | undefined;
  /** How many deposits may be relayed. Undefined where the relay is off. */
  relay: { perGame: number; perDay: number } | undefined;
  /** The address that people and agents reach this oracle at, with no slash at its end. */
  publicUrl: () => string;
  chain: Chain;
  store: Store;
  indexer: Indexer;
  log: Logger;
  /** Called once a message is on disk. */
  onMessage(): void;
  /** Queues an alert for the webhook, if there is one. Raising it again does nothing, and it never rejects. */
  alert: (alert: Alert) => Promise<void>;
}
