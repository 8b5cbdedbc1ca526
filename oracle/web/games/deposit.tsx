// The way into an open game, offered only once the wallet's own node has confirmed its terms.
import type { VNode } from "preact";
import type { Offer } from "../../client/player/offer.ts";
import { depositAuthorization, isUsed } from "../../escrow/usdc/authorization.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import type { Game } from "../../protocol/documents.ts";
import { RELAYED_STAY_MINUTES } from "../../protocol/exits.ts";
import { LIMITS } from "../../protocol/messages.ts";
import { Facts, Hash, Muted, Notice } from "../components/basics.tsx";
import { FailedCheck } from "../components/trouble.tsx";
import { useLoad } from "../hooks/load.ts";
import { type Site, useSite } from "../site.ts";
import { chainOf } from "../wallet/chain.ts";
import { browserPlayer } from "../wallet/player.ts";
import { heldDeposits, isJoinable } from "../words/game.ts";
import { type Stakeholder, Ways } from "./ways.tsx";

/** `game` is missing while the oracle is not answering. */
export function Deposit({ holder, game }: { holder: Stakeholder; game: Game | undefined }): VNode {
  if (!game) return <Muted>A deposit has to wait for the oracle. Without it, the referee cannot seat you.</Muted>;
  // The chain would still take a deposit, but only to send it back.
  if (game.status !== "open") return <Muted>The game is {game.status}, so it takes no deposit.</Muted>;
  return <CheckedDeposit holder={holder} game={game} />;
}

/** The most that the visitor agrees to is the buy-in that the page shows. */
async function check(
  site: Site,
  { connection, gameId }: Stakeholder,
  maxBuyIn: bigint,
): Promise<Offer & { canSign: boolean }> {
  const [chain, wallet] = [chainOf(connection), connection.account];
  const offer = await browserPlayer(site, connection).check({ gameId, maxBuyIn });
  if (!site.relay) return { ...offer, canSign: false };
  // A wallet has one signed deposit in each game.
  const authorization = await depositAuthorization(chain, { ...offer, escrow: site.escrow, wallet, validBefore: 0n });
  return { ...offer, canSign: !(await isUsed(chain, authorization)) };
}

function CheckedDeposit({ holder, game }: { holder: Stakeholder; game: Game }): VNode {
  const site = useSite();
  const checked = useLoad(() => check(site, holder, game.buyIn), String(game.buyIn));
  if (checked.error !== undefined) return <FailedCheck check={checked} title="You cannot deposit" />;
  if (!checked.value) return <Muted>Checking the contract and the game…</Muted>;

  const { gameId, buyIn, referee, canSign } = checked.value;
  // The relay takes no wallet that the game has refunded.
  const isReturning = game.deposits.some(({ wallet }) => wallet === holder.connection.account);
  return (
    <>
      <Crowding game={game} />
      <Muted>Your wallet's own node confirms the contract's bytecode, the token, the buy-in and the referee.</Muted>
      <Facts rows={[["Referee", <Hash value={referee} />]]} />
      <Ways
        holder={{ ...holder, canRelay: holder.canRelay && canSign && !isReturning }}
        label={`Deposit ${formatUsdc(buyIn)}`}
        isMain
        ownHint="Your wallet asks you to approve exactly this amount, and then to deposit it."
        relayHint={`You can leave the same way after ${RELAYED_STAY_MINUTES} minutes.`}
        send={(player, options) => player.deposit({ gameId, maxBuyIn: buyIn, ...options })}
      />
    </>
  );
}

/** The contract takes any number of deposits, and seats only so many. */
function Crowding({ game }: { game: Game }): VNode | null {
  const { length } = heldDeposits(game);
  const isCrowded = length >= LIMITS.stakedSeats;
  if (!isCrowded && isJoinable(game)) return null;
  return (
    <Notice tone="warn" title="You may get no seat">
      {isCrowded
        ? `A game seats at most ${LIMITS.stakedSeats} paying players, and ${length} have deposited.`
        : "The referee says that every seat is taken."}{" "}
      Whoever is left out is refunded in full.
    </Notice>
  );
}
