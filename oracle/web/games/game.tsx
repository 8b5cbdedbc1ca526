// One game, as its players and anyone else see it.
import type { VNode } from "preact";
import { stringify } from "viem";
import { previewProposal } from "../../client/approver/review.ts";
import { type Game, isCalledOff } from "../../protocol/documents.ts";
import { Card, Muted, Name, Notice, StatusBadge } from "../components/basics.tsx";
import { Figures, PaymentsCard, Reasons } from "../components/money.tsx";
import { Evidence, PayoutCard } from "../components/result.tsx";
import { OracleTrouble } from "../components/trouble.tsx";
import { useLive } from "../hooks/live.ts";
import { useLoad } from "../hooks/load.ts";
import { useTitle } from "../hooks/title.ts";
import { useSite } from "../site.ts";
import { explainFailure } from "../wallet/errors.ts";
import { WalletGate } from "../wallet/gate.tsx";
import { useSession } from "../wallet/session.tsx";
import { meaningOf } from "../words/game.ts";
import { titleOfGame } from "../words/names.ts";
import { headlineOf } from "../words/warnings.ts";
import { AnnouncementCard, DepositsCard, RecordCard } from "./cards.tsx";
import { Stake } from "./stake.tsx";

export function GamePage({ gameId }: { gameId: bigint }): VNode {
  // The id that the wallet pays into is the one in the address bar, whatever the oracle answers.
  const live = useLive(async (oracle): Promise<Game> => ({ ...(await oracle.game(gameId)), gameId }), String(gameId));
  const { onChain } = useSession();
  const game = live.value;
  const title = game?.announcement?.title;
  useTitle(title ? `${titleOfGame(gameId)}: ${title}` : titleOfGame(gameId));

  const purpose = game?.status === "open" ? "to pay, and then to ask for a seat" : "to see what became of your money";
  return (
    <>
      <div class="heading">
        <h1>{titleOfGame(gameId)}</h1>
        {game && <StatusBadge status={game.status} />}
      </div>
      {title && <Name>{title}</Name>}
      <OracleTrouble of={live}>Your wallet can still withdraw, take a refund and claim.</OracleTrouble>
      <div class="columns">
        <div class="panel">
          <Card title="Your money">
            {onChain && <Stake key={onChain.key} connection={onChain} gameId={gameId} live={live} />}
            <WalletGate purpose={purpose} />
          </Card>
        </div>
        {game && <About game={game} />}
      </div>
    </>
  );
}

function About({ game }: { game: Game }): VNode {
  const site = useSite();
  const { gameId, status, proposal } = game;
  const check = useLoad(proposal ? () => previewProposal(site, gameId, game) : undefined, stringify(proposal?.result));
  const preview = check.value;
  const dispute = preview?.warnings.find(({ code }) => code === "ballots_disagree");

  return (
    <>
      <div class="summary">
        <Muted>{meaningOf(game)}</Muted>
        <Reasons game={game} />
        <AnnouncementCard game={game} />
        <Figures game={game} />
        {check.error !== undefined && (
          <Notice tone="bad" title="The result is not shown">
            {explainFailure(check.error)}
          </Notice>
        )}
        {dispute && !isCalledOff(status) && (
          <Notice tone="warn" title={headlineOf(dispute)}>
            {dispute.detail}
          </Notice>
        )}
        {preview && <PayoutCard status={status} preview={preview} />}
        <PaymentsCard game={game} />
      </div>
      <div class="details">
        <Evidence game={game} preview={preview} />
        <DepositsCard game={game} />
        <RecordCard game={game} />
      </div>
    </>
  );
}
