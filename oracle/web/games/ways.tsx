// There are two ways to move money: the wallet's own transaction, and a signature that the oracle sends on.
import type { VNode } from "preact";
import type { Player, Relayed, Transfer } from "../../client/player/player.ts";
import { Button, Muted, Notice } from "../components/basics.tsx";
import type { Connection } from "../wallet/connection.ts";
import type { Position } from "./position.ts";

type Send = (player: Player, options: Relayed) => Promise<Transfer>;

/** A connected wallet, at one game. */
export interface Stakeholder {
  connection: Connection;
  gameId: bigint;
  position: Position;
  /** Whether the oracle relays, and is answering. */
  canRelay: boolean;
  /** Whether something that the wallet has sent or signed is still on its way. */
  isPending: boolean;
  transfer: (send: Send, isRelayed: boolean, button: string) => void;
}

interface WaysProps {
  holder: Stakeholder;
  /** Such as "Deposit 1.00 USDC". */
  label: string;
  /** Whether this is the page's main button. */
  isMain: boolean;
  /** What the wallet's own transaction will ask for. */
  ownHint?: string;
  /** What else to know of the relay. */
  relayHint?: string;
  send: Send;
}

/** Offers the way that will work, and folds the other away. */
export function Ways({
  holder,
  label,
  isMain,
  ownHint = "Your wallet pays the gas.",
  relayHint = "",
  send,
}: WaysProps): VNode {
  const { position, canRelay, isPending, transfer } = holder;
  const labelOf = (isRelayed: boolean): string => (isRelayed ? `${label} with no ETH` : label);
  const way = (isRelayed: boolean, isFirst: boolean): VNode => (
    <>
      <Button kind={isFirst && isMain ? "main" : "quiet"} onPress={() => transfer(send, isRelayed, labelOf(isRelayed))}>
        {labelOf(isRelayed)}
      </Button>
      <Muted>{isRelayed ? `You sign once, and the operator pays the gas. ${relayHint}` : ownHint}</Muted>
    </>
  );
  const folded = (summary: string, content: VNode): VNode => (
    <details>
      <summary>{summary}</summary>
      <div class="stack">{content}</div>
    </details>
  );

  // It is folded and not gone, since what is on its way may be about something else, or may be stuck.
  if (isPending)
    return folded(`${label}, though a transaction is on its way`, way(canRelay && !position.hasGas, false));
  if (position.hasGas)
    return (
      <>
        {way(false, true)}
        {canRelay && folded("Have the operator pay the gas", way(true, false))}
      </>
    );
  return (
    <>
      {canRelay ? (
        way(true, true)
      ) : (
        <Notice tone="warn" title="This wallet needs a little ETH">
          That pays the gas. The oracle cannot send this for you now.
        </Notice>
      )}
      {folded("My wallet has its gas paid for it", way(false, false))}
    </>
  );
}
