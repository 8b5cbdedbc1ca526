// A game that needs no decision. Once it has ended, any wallet on the escrow's network can confirm how.
import type { VNode } from "preact";
import { stringify } from "viem";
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

export function Progress({ gameId, game }: { gameId: bigint; game: Game }): VNode {
  const site = useSite();
  const { onChain } = useSession();
  const { status, proposal, deadline, transactions } = game;
  const hasEnded = isFinished(status);
  const hash = transactions.findLast(({ kind }) => kind === "settle" || kind === "cancel")?.hash;
  const confirm = onChain && hasEnded ? () => confirmEnding(site, onChain, gameId, game) : undefined;
  const check = useLoad(confirm, stringify([onChain?.key, status, hash, proposal?.result]));
  const isConfirmed = check.value === true && check.error === undefined;
  const isPaid = isConfirmed && status === "settled" && unpaidOf(game) === 0n;

  return (
    <>
      {check.error === undefined ? (
        <Notice tone={isPaid ? "good" : "plain"} title={meaningOf(game)}>
          {isConfirmed ? "Your wallet's own node confirms how it ended." : "This is the oracle's word."}
        </Notice>
      ) : (
        <FailedCheck check={check} title="The chain does not agree with the oracle" />
      )}
      {status === "locked" && deadline !== null && (
        <Muted>With no approved result by {dateOf(deadline)}, it expires and everyone is refunded.</Muted>
      )}
      <Facts rows={[["Transaction", hash && <Transaction hash={hash} />]]} />
      {hasEnded && <WalletGate purpose="to check this on the chain" />}
    </>
  );
}
