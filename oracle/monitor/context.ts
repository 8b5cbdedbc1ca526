import type { Logger } from "pino";
import type { EscrowSetup } from "../escrow/contract.ts";
import type { Alert } from "../feed/notices.ts";
import type { Indexer } from "../indexer/indexer.ts";
import type { Clock } from "../protocol/time.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import type { Chain } from "../rpc/connection.ts";
import type { OperatorKey } from "../sender/key.ts";
import type { Store } from "../store/store.ts";

/** The parts of a running oracle. */
export interface Running {
  deployment: Deployment;
  /** As read at the start. The keys can be rotated since: the cursor has the current ones. */
  setup: EscrowSetup;
  /** The operator key that this process holds, if it holds one. */
  key: Pick<OperatorKey, "address" | "isFailing" | "failures"> | undefined;
  chain: Chain;
  store: Store;
  indexer: Indexer;
  clock: Clock;
  log: Logger;
  /** Queues an alert for the webhook, if there is one. Raising it again does nothing, and it never rejects. */
  alert: (alert: Alert) => Promise<void>;
}
