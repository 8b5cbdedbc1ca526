// A game's money, as the oracle reports it.
import type { VNode } from "preact";
import type { Hex } from "viem";
import { type Game, isCalledOff, isFinished } from "../../protocol/documents.ts";
import { useSite } from "../site.ts";
import { BOTS_WIN, isBotsWin, sumsOf } from "../words/game.ts";
import { Badge, Card, type Fact, Facts, Hash, Lines, Muted, Name, Notice, OutLink, Row, Usdc } from "./basics.tsx";
import { TimeLeft } from "./time.tsx";

export function Transaction({ hash }: { hash: Hex }): VNode {
  const { explorer } = useSite().network;
  const whole = <Hash value={hash} />;
  return explorer ? <OutLink href={`${explorer}/tx/${hash}`}>{whole}</OutLink> : whole;
}

export function Figures({ game }: { game: Game }): VNode {
  const { status, buyIn, deadline } = game;
  const canExpire = deadline !== null && !isFinished(status) && status !== "cancelling";
  const rows: Fact[] = [
    ...sumsOf(game).map(([label, amount]): Fact => [label, <Usdc amount={amount} />]),
    ["Buy-in", <Usdc amount={buyIn} />],
    ["Expires in", canExpire && <TimeLeft until={deadline} warns />],
  ];
  return <Facts look="card figures" rows={rows} />;
}

/** Why a game is held up, rejected or cancelled. */
export function Reasons({ game }: { game: Game }): VNode {
  const { status, problem, proposal, cancellation } = game;
  const rejection = proposal?.rejection;
  return (
    <>
      {problem && (
        <Notice tone="warn" title="Held up">
          {problem.detail}
        </Notice>
      )}
      {cancellation && (
        <Notice title={`Called off by the ${cancellation.by}`}>
          <Lines text={cancellation.reason || "No reason was given."} />
        </Notice>
      )}
      {rejection && (status === "rejected" || isCalledOff(status)) && (
        <Notice tone={status === "rejected" ? "warn" : "plain"} title="Why the approver rejected the result">
          <Lines text={rejection.reason || "No reason was given."} />
        </Notice>
      )}
    </>
  );
}

type Payout = Game["payouts"][number];

const PAYEES: Record<Payout["kind"], string> = { prize: "A player", fee: "The house", refund: "A depositor" };

/** What has left the pot or gone back, and for a game that is called off, what is still to go back. */
export function PaymentsCard({ game }: { game: Game }): VNode | null {
  const { status, payouts, deposits, seats, proposal } = game;
  const isShared = status === "settled" && proposal !== null && isBotsWin(proposal.result.message);
  const toCome = isCalledOff(status) ? deposits.filter((deposit) => deposit.status !== "refunded") : [];
  if (payouts.length + toCome.length === 0) return null;

  const paid = ({ name, wallet, amount, kind, delivered }: Payout): VNode => (
    <Row wallet={wallet} aside={<Usdc amount={amount} />}>
      <Name>{name ?? PAYEES[kind]}</Name>
      {kind === "prize" && !isShared ? (
        <Badge tone="good">prize</Badge>
      ) : (
        <Badge>{kind === "prize" ? "share" : kind}</Badge>
      )}
      {!delivered && <Badge tone="warn">not paid: waits to be claimed</Badge>}
    </Row>
  );
  const ofKind = (wanted: Payout["kind"]): VNode[] => payouts.filter(({ kind }) => kind === wanted).map(paid);

  return (
    <Card title={status === "settled" ? "Payouts" : "Refunds"}>
      {isShared && <Muted>{BOTS_WIN}</Muted>}
      <ul class="rows">
        {[ofKind("prize"), ofKind("fee"), ofKind("refund")]}
        {toCome.map(({ wallet, amount }) => (
          <Row wallet={wallet} aside={<Usdc amount={amount} />}>
            <Name>{seats.find((seat) => seat.wallet === wallet)?.name ?? PAYEES.refund}</Name>
            <Badge tone="warn">not sent yet</Badge>
          </Row>
        ))}
      </ul>
    </Card>
  );
}
