// Several games with no warning, on one screen. Each is checked by itself, and gets a signature of its own.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Game } from "../../protocol/documents.ts";
import { Button, Card } from "../components/basics.tsx";
import { useSite } from "../site.ts";
import { Batch } from "./batch.tsx";
import { warningsOn } from "./checks.ts";
import { ApproverGate, useApprover } from "./gate.tsx";

/** More than this is not read with care. */
const MOST_GAMES = 20;

export function Together({ waiting, onSent }: { waiting: Game[]; onSent: () => Promise<void> }): VNode | null {
  const site = useSite();
  const check = useApprover();
  const { approver } = check;
  // The games are fixed when the review begins, so that none joins it unread. They stay until they are put away.
  const [chosen, setChosen] = useState<Game[]>([]);
  const clean = waiting.filter((game) => game.proposal && warningsOn(site, game).length === 0).slice(0, MOST_GAMES);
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
