// The recount as a picture: for each stage, a bar for each candidate, made of the votes against or for them.
import type { VNode } from "preact";
import type { BallotCheck } from "../../client/ballots.ts";
import type { Seat } from "../../protocol/seats.ts";
import type { Candidate, TalliedStage, Tally } from "../../rules/rule-set.ts";
import { explainCount } from "../../rules/sets/island-v1.ts";
import { explainTurnout, turnoutOf } from "../../rules/turnout.ts";
import { counted } from "../words/names.ts";
import { Card, Muted, Name, type Tone } from "./basics.tsx";

const TONES: Record<Candidate["fate"], Tone> = { leads: "good", leaves: "bad", stays: "plain" };

function Bar({ candidate }: { candidate: Candidate }): VNode {
  const { name, voters, fate } = candidate;
  return (
    <div class="bar">
      <Name>{name}</Name>
      <ul aria-label="Voters">
        {voters.map((voter) => (
          <li class={TONES[fate]}>
            <Name>{voter.silent ? "no ballot" : voter.name}</Name>
          </li>
        ))}
      </ul>
      <b>{voters.length}</b>
    </div>
  );
}

function Stage({ stage, seats }: { stage: TalliedStage; seats: Seat[] }): VNode {
  const { cast, due } = turnoutOf(seats, [stage]).player;
  const voted = stage.candidates.filter(({ voters }) => voters.length > 0);
  const mostFirst = voted.toSorted((a, b) => b.voters.length - a.voters.length);
  return (
    <li>
      <p>{stage.summary}</p>
      {cast < due && (
        <Muted>
          Players cast {cast} of {due} ballots due.
        </Muted>
      )}
      {mostFirst.map((candidate) => (
        <Bar candidate={candidate} />
      ))}
    </li>
  );
}

function Signatures({ ballots }: { ballots: BallotCheck }): VNode {
  const { length } = ballots.unconfirmed;
  return (
    <p>
      {explainCount(ballots)}{" "}
      {length > 0 && `That leaves out ${counted(length, "signature")} that only a smart wallet could confirm.`}
    </p>
  );
}

interface VotesProps {
  tally: Tally | null;
  seats: Seat[];
  ballots: BallotCheck | null;
}

export function VotesCard({ tally, seats, ballots }: VotesProps): VNode {
  if (!tally)
    return (
      <Card title="Votes">
        <Muted>
          These rules cannot be recounted here. Unless the transcript is replayed, the winners are the referee's word.
        </Muted>
      </Card>
    );
  return (
    <Card title="Votes, recounted">
      <ol class="stages">
        {tally.stages.map((stage) => (
          <Stage stage={stage} seats={seats} />
        ))}
      </ol>
      <p class="ending">{tally.conclusion}</p>
      <p>{explainTurnout(turnoutOf(seats, tally.stages))}</p>
      {ballots ? <Signatures ballots={ballots} /> : <Muted>No ballot is signed, so each is the referee's word.</Muted>}
    </Card>
  );
}
