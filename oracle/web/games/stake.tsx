// What has become of the connected wallet's money in a game, and the one thing that it can do next.
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { type Hex, stringify } from "viem";
import type { Game } from "../../protocol/documents.ts";
import { Muted, Notice } from "../components/basics.tsx";
import { Transaction } from "../components/money.tsx";
import { FailedCheck } from "../components/trouble.tsx";
import { useNow } from "../hooks/clock.ts";
import { type Loaded, useLoad } from "../hooks/load.ts";
import { useSite } from "../site.ts";
import type { Connection } from "../wallet/connection.ts";
import { browserPlayer } from "../wallet/player.ts";
import { useAct } from "../wallet/prompt.tsx";
import { describeStake } from "../words/stake.ts";
import { Deposit } from "./deposit.tsx";
import { Exit } from "./exit.tsx";
import { useIsRelaying, useIsReleased } from "./hearsay.ts";
import { JoinProof } from "./join.tsx";
import { type Position, readPosition } from "./position.ts";
import type { Stakeholder } from "./ways.tsx";

/** The wallet's node is read this often, since the oracle may be down, and knows nothing of a wallet's ETH. */
const POLL_MS = 4_000;

interface StakeProps {
  connection: Connection;
  gameId: bigint;
  live: Loaded<Game>;
}

export function Stake({ connection, gameId, live }: StakeProps): VNode {
  const site = useSite();
  const act = useAct();
  const { account } = connection;
  const game = live.value;
  const isOwn = ({ wallet }: { wallet: string }): boolean => wallet === account;
  const news = stringify([useNow(POLL_MS), game?.status, game?.deposits.filter(isOwn), game?.payouts.filter(isOwn)]);
  const lastSent = useRef<Hex | undefined>(undefined);
  const read = (): Promise<Position> =>
    readPosition(connection, site.escrow, { gameId, game, lastSent: lastSent.current });
  const check = useLoad(read, connection.key, news);

  const position = check.value;
  const isRelaying = useIsRelaying(account, gameId, position);
  const isReleased = useIsReleased(game, position);
  const failure = check.error !== undefined && <FailedCheck check={check} title="Your deposit cannot be read" />;
  if (!position) return failure || <Muted>Reading the chain through your wallet…</Muted>;

  const transfer: Stakeholder["transfer"] = (send, isRelayed, button) =>
    act(async (errand) => {
      const options = { relay: isRelayed ? site.patiently : undefined };
      try {
        lastSent.current = (await send(browserPlayer(site, connection, errand), options)).transactionHash;
      } finally {
        // Whether it has worked or not, the page must show how things stand now.
        void live.reload();
        await check.reload();
      }
    }, `${button} ${connection.key}`);

  const current = live.error === undefined ? game : undefined;
  const canRelay = site.relay === true && current !== undefined;
  const isPending = position.isSending || isRelaying;
  const holder: Stakeholder = { connection, gameId, position, canRelay, isPending, transfer };
  const { tone, sentence, next, why, paidIn } = describeStake(account, position, game, { isRelaying, isReleased });
  const isOpen = position.status === "open";

  return (
    <>
      <div class="standing">
        <Notice tone={tone} title={sentence}>
          {paidIn && <Transaction hash={paidIn} />}
          {why && <p>{why}</p>}
          {next && <p>{next}</p>}
        </Notice>
      </div>
      {failure}
      {isOpen && position.stake === "held" && (game?.status ?? "open") === "open" && (
        <JoinProof connection={connection} gameId={gameId} game={game} />
      )}
      <Exit holder={holder} game={current} />
      {isOpen && position.stake === "none" && <Deposit holder={holder} game={current} />}
    </>
  );
}
