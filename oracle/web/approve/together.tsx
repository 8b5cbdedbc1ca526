// Several games with no warning, on one screen. Each is checked by itself, and gets a signature of its own.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Game, WarningCode } from "../../protocol/documents.ts";
import { Button, Card } from "../components/basics.tsx";
import { useSite } from "../site.ts";
import { Batch } from "./batch.tsx";
import { warningsOn } from "./checks.ts";
import { ApproverGate, useApprover } from "./gate.tsx";
import { hasRuleSets } from "./rule-sets.ts";

/** More than this is not read with care. */
const MOST_GAMES = 20;
/** The oracle replays nothing. So the page's own rule sets may find no cause for these warnings of its. */
const ANSWERED_BY_RULE_SETS: WarningCode[] = ["not_recounted", "house_bot_wins"];

export function Together({ waiting, onSent }: { waiting: Game[]; onSent: () => Promise<void> }): VNode | null {
  const site = useSite();
  const check = useApprover();
  const { approver } = check;
  // The games are fixed when the review begins, so that none joins it unread. They stay until they are put away.
  const [chosen, setChosen] = useState<Game[]>([]);
  const mayBeClean = (game: Game): boolean =>
    warningsOn(site, game).every(({ code }) => hasRuleSets(site) && ANSWERED_BY_RULE_SETS.includes(code));
  const clean = waiting.filter((game) => game.proposal && mayBeClean(game)).slice(0, MOST_GAMES);
  const isUnderWay = chosen.length > 0;
  if (!isUnderWay && clean.length < 2) return null;

  return (
    <Card title="Review together">
      {approver && isUnderWay && (
        <Batch key={approver.key} connection={approver} chosen={chosen} waiting={waiting} onSent={onSent} />
      )}
      {approver && isUnderWay && <Button onPress={() => setChosen([])}>Put these away</Button>}
      {approver && !isUnderWay && (
        <Button kind="main" onPress={() => setChosen(clean)}>
          Review {clean.length} games that have no warning
        </Button>
      )}
      <ApproverGate check={check} purpose="to review the games that have no warning together" />
    </Card>
  );
}
