// The ways out: taking a deposit back, and claiming a credit. They need no oracle.
import type { VNode } from "preact";
import { readSetup } from "../../escrow/contract.ts";
import { readRestriction } from "../../escrow/usdc/transferable.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import type { Game } from "../../protocol/documents.ts";
import { NO_SECOND_RELAY } from "../../protocol/exits.ts";
import type { Problem } from "../../protocol/problems.ts";
import { Muted, Notice } from "../components/basics.tsx";
import { useLoad } from "../hooks/load.ts";
import { useSite } from "../site.ts";
import { chainOf } from "../wallet/chain.ts";
import { type Stakeholder, Ways } from "./ways.tsx";

/** `game` is missing while the oracle is not answering. */
export function Exit({ holder, game }: { holder: Stakeholder; game: Game | undefined }): VNode | null {
  const { escrow, relay } = useSite();
  const { connection, gameId, position } = holder;
  const { stake, status, buyIn, credit } = position;
  const isOver = status === "cancelled" || status === "expired";
  const canRefund = stake === "held" || (stake === "seated" && isOver);

  async function readFreeze(): Promise<Problem | undefined> {
    const [chain, wallet] = [chainOf(connection), connection.account];
    const { token } = await readSetup({ client: chain.client, address: escrow });
    return readRestriction(chain, { token, escrow, wallet });
  }
  // Where this cannot be read, the buttons are offered: no check should stand between players and their money.
  const freeze = useLoad(canRefund || credit > 0n ? readFreeze : undefined, connection.key, position);
  if (freeze.value && freeze.error === undefined)
    return (
      <Notice tone="warn" title="Your money cannot leave the escrow now">
        {freeze.value.message} It stays yours, and can leave as soon as that ends.
      </Notice>
    );

  // In an open game, the main thing is to deposit or to ask for a seat.
  const isMain = status !== "open";
  // Once a game is past open, the oracle sends each refund unasked, so there is nothing to sign.
  const isOpen = status === "open" && game?.status === "open";
  const refunder = { ...holder, canRelay: holder.canRelay && isOpen };
  const isOnItsWay = game !== undefined && status !== "open" && !position.hasGas;
  return (
    <>
      {canRefund && relay && status === "open" && <Muted>{NO_SECOND_RELAY}</Muted>}
      {canRefund && !isOnItsWay && (
        <Ways
          holder={refunder}
          label={`Take back ${formatUsdc(buyIn)}`}
          isMain={isMain}
          send={(player, options) => player.refund(gameId, options)}
        />
      )}
      {credit > 0n && (
        <>
          <Muted>The escrow keeps {formatUsdc(credit)} for you, from all your games together.</Muted>
          <Ways
            holder={holder}
            label={`Claim ${formatUsdc(credit)}`}
            isMain={isMain && !canRefund}
            send={(player, options) => player.claim(undefined, options)}
          />
        </>
      )}
    </>
  );
}
