// The frame of every page.
import type { ComponentType, VNode } from "preact";
import { uint256 } from "../../protocol/fields.ts";
import { titleOfNetwork } from "../../rpc/networks.ts";
import { NewsContext, useNews } from "../hooks/news.ts";
import { useSite } from "../site.ts";
import { Badge, Facts, Hash, Muted, Notice, type Parent } from "./basics.tsx";

/** `advice` names the way that trusts no oracle. */
export function Layout({ home, advice, children }: Parent & { home: string; advice: string }): VNode {
  const { root, network, escrow, referees, oracleUrl } = useSite();
  return (
    <>
      <header>
        <a href={home}>
          <img src={`${root}assets/icon.svg`} alt="" />
          Island Escrow
        </a>
        <Badge>{titleOfNetwork(network)}</Badge>
      </header>
      <main>{children}</main>
      <footer>
        <Facts
          rows={[
            ["Escrow", [<Hash value={escrow} />, <HowToPay />]],
            ["Trusted referees", referees.map((referee) => <Hash value={referee} />)],
          ]}
        />
        <Muted>
          {oracleUrl
            ? "These addresses are built into this copy of the page. The oracle cannot change them."
            : `The oracle serves this page, and could change it. For real money, ${advice}.`}
        </Muted>
      </footer>
    </>
  );
}

/** It stands beside the escrow's address, which looks like somewhere to send money. */
function HowToPay(): VNode {
  const { root, oracleUrl } = useSite();
  return (
    <Muted>
      Never send USDC to this address: a plain transfer buys no seat, and may be lost. To pay,{" "}
      <a href={oracleUrl ?? root}>choose a game</a> and press Deposit on its page.
    </Muted>
  );
}

/** Keeps what is inside it current, by the news of one game or of all. */
export function Live({ gameId, children }: Parent & { gameId?: bigint }): VNode {
  return <NewsContext.Provider value={useNews(gameId)}>{children}</NewsContext.Provider>;
}

export function CannotShow({ why }: { why: string }): VNode {
  return (
    <>
      <h1>This page cannot be shown</h1>
      <Notice tone="bad" title={why} />
    </>
  );
}

/** Shows the live page of the game that the address names. */
export function WithGameId({ text, page: Page }: { text: string; page: ComponentType<{ gameId: bigint }> }): VNode {
  const { data: gameId, error } = uint256.safeParse(text);
  if (error) return <CannotShow why={`The game id ${error.issues[0]?.message}.`} />;
  return (
    <Live gameId={gameId}>
      <Page gameId={gameId} />
    </Live>
  );
}
