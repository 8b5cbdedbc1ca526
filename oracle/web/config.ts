import type { Address } from "viem";
import type { Deployment } from "../protocol/typed-data.ts";

/** What is written into a page's HTML. A page takes none of it from the oracle's answers, or from its own URL. */
export interface PageConfig extends Deployment {
  /** Whether the oracle relays deposits, withdrawals and claims. */
  relay?: boolean;
  referees: readonly Address[];
  /** The modules of rule sets among the approval page's assets. */
  ruleFiles?: string[];
  /** Where static files find the oracle. Null where the oracle serves the page itself. */
  oracleUrl: string | null;
  /** The way from this page to the root of its site, such as `../`. */
  root: string;
  /** Which of the oracle's paths this is. Static files have none. */
  route?: PageRoute | "unknown";
}

/** The bundles, by the name of their entry file in this folder. */
export type PageName = "approve" | "game" | "games";

export type PageRoute = "/" | "/games" | "/games/:id" | "/returns" | "/approve" | "/approve/:id";
