// A game that needs no decision. Once it has ended, any wallet on the escrow's network can confirm how.
import type { VNode } from "preact";
import { type Hex, stringify } from "viem";
import { type Game, isFinished } from "../../protocol/documents.ts";
import { Facts, Muted, Notice } from "../components/basics.tsx";
import { Transaction } from "../components/money.tsx";
import { FailedCheck } from "../components/trouble.tsx";
import { useLoad } from "../hooks/load.ts";
import { useSite } from "../site.ts";
import { WalletGate } from "../wallet/gate.tsx";
import { useSession } from "../wallet/session.tsx";
import { meaningOf, unpaidOf } from "../words/game.ts";
import { dateOf } from "../words/time.ts";
import { confirmEnding } from "./checks.ts";

interface ProgressProps {
  gameId: bigint;
  game: Game;
}

const endingHashOf = ({ transactions }: Game): Hex | null | undefined =>
  transactions.findLast(({ kind }) => kind === "settle" || kind === "cancel")?.hash;

/** How the game stands, and whose word that is. */
export function StatusNotice({ gameId, game }: ProgressProps): VNode {
  const site = useSite();
  const { onChain } = useSession();
  const { status, proposal } = game;
  const confirm = onChain && isFinished(status) ? () => confirmEnding(site, onChain, gameId, game) : undefined;
  const check = useLoad(confirm, stringify([onChain?.key, status, endingHashOf(game), proposal?.result]));
  if (check.error !== undefined) return <FailedCheck check={check} title="The chain does not agree with the oracle" />;

  const isPaid = check.value && status === "settled" && unpaidOf(game) === 0n;
  return (
    <Notice tone={isPaid ? "good" : "plain"} title={meaningOf(game)}>
      {check.value ? "Your wallet's own node confirms how it ended." : "This is the oracle's word."}
    </Notice>
  );
}

export function Progress({ gameId, game }: ProgressProps): VNode {
  const { status, deadline } = game;
  const hash = endingHashOf(game);
  return (
    <>
      <StatusNotice gameId={gameId} game={game} />
      {status === "locked" && deadline !== null && (
        <Muted>With no approved result by {dateOf(deadline)}, it expires and everyone is refunded.</Muted>
      )}
      <Facts rows={[["Transaction", hash && <Transaction hash={hash} />]]} />
      {isFinished(status) && <WalletGate purpose="to check this on the chain" />}
    </>
  );
}
