import { explainTally } from "./rule-set.ts";
import { asTally, type Recount } from "./sets/island-v0.ts";

/** The Island's recount in plain sentences. */
export const explainRecount = (recount: Recount): string[] => explainTally(asTally(recount));
