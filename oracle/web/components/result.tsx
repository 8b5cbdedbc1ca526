// A result: who would be paid, who sat at the table, and what the referee signed.
import type { VNode } from "preact";
import { zeroHash } from "viem";
import type { Preview } from "../../client/approver/review.ts";
import { type Game, type GameStatus, isCalledOff } from "../../protocol/documents.ts";
import { isStaked, type Seat, seatsNamed } from "../../protocol/seats.ts";
import { BOTS_WIN, isBotsWin } from "../words/game.ts";
import { Badge, Card, Facts, Hash, Muted, Name, OutLink, Row, Usdc } from "./basics.tsx";
import { VotesCard } from "./votes.tsx";

function SeatLabel({ seat }: { seat: Seat }): VNode {
  return (
    <>
      <Name>{seat.name}</Name>
      {seat.kind === "host" && <Badge tone="warn">HOST</Badge>}
      {seat.kind === "house" && <Badge>house bot</Badge>}
    </>
  );
}

export function PayoutRows({ preview }: { preview: Preview }): VNode {
  const { outcome, result, payouts, fee, buyIn } = preview;
  const isVoid = outcome === "void";
  const amountOf = (seat: Seat): bigint | undefined =>
    isVoid ? buyIn : payouts.find(({ wallet }) => wallet === seat.wallet)?.amount;
  const row = (seat: Seat, amount = amountOf(seat)): VNode | false =>
    amount !== undefined && (
      <Row wallet={seat.wallet} aside={<Usdc amount={amount} />}>
        <SeatLabel seat={seat} />
      </Row>
    );

  return (
    <>
      {isVoid && <Muted>Nobody won. Every deposit goes back in full, with no fee.</Muted>}
      {isBotsWin(result) && <Muted>{BOTS_WIN}</Muted>}
      <ul class="rows">
        {result.seats.filter(isStaked).map((seat) => row(seat))}
        {!isVoid && <Row aside={<Usdc amount={fee} />}>The house's fee, 10%</Row>}
      </ul>
    </>
  );
}

/** In any other status, a result's payout has been made or never will be. */
const STAGES: Partial<Record<GameStatus, string>> = {
  awaiting_approval: "Proposed",
  rejected: "Rejected",
  settling: "Approved",
};

export function PayoutCard({ status, preview }: { status: GameStatus; preview: Preview }): VNode | null {
  const stage = STAGES[status];
  if (!stage) return null;
  return (
    <Card title={`${stage} ${preview.outcome === "void" ? "refunds" : "payout"}`}>
      <PayoutRows preview={preview} />
    </Card>
  );
}

/** The votes, the seats and the referee's signature. Of a game that is called off, only the seats still matter. */
export function Evidence({ game, preview }: { game: Game; preview: Preview | undefined }): VNode {
  const shown = isCalledOff(game.status) ? undefined : preview;
  const seats = preview?.result.seats ?? game.seats;
  return (
    <>
      {shown && <VotesCard tally={shown.tally} seats={seats} ballots={shown.ballots} />}
      {seats.length > 0 && <SeatsCard status={game.status} seats={seats} winners={shown?.result.winners ?? []} />}
      {shown && <SourceCard preview={shown} />}
    </>
  );
}

function SeatsCard({ status, seats, winners }: { status: GameStatus; seats: Seat[]; winners: string[] }): VNode {
  const named = seatsNamed(seats, winners);
  const isApproved = status === "settling" || status === "settled";
  const badge = isApproved ? <Badge tone="good">winner</Badge> : <Badge>named by the referee</Badge>;
  return (
    <Card title="Seats">
      <ul class="rows">
        {seats.map((seat) => (
          <Row wallet={isStaked(seat) ? seat.wallet : undefined} aside={named.includes(seat) && badge}>
            <SeatLabel seat={seat} />
          </Row>
        ))}
      </ul>
    </Card>
  );
}

function SourceCard({ preview }: { preview: Preview }): VNode {
  const { transcriptUri, transcriptHash, rules, revision } = preview.result;
  const link = transcriptUri && <OutLink href={transcriptUri}>Read it at {new URL(transcriptUri).host}</OutLink>;
  return (
    <Card title="Signed by the referee">
      <Facts
        rows={[
          ["Referee", <Hash value={preview.referee} />],
          ["Rules", [<Name>{rules}</Name>, `, revision ${revision}`]],
          ["Transcript", link || "No link was given."],
          ["Transcript's SHA-256", transcriptHash === zeroHash ? "None was given." : <Hash value={transcriptHash} />],
        ]}
      />
    </Card>
  );
}
