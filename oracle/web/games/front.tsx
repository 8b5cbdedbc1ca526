// The front page.
import type { VNode } from "preact";
import { Muted } from "../components/basics.tsx";
import { Live } from "../components/layout.tsx";
import { useTitle } from "../hooks/title.ts";
import { useSite } from "../site.ts";
import { WalletGate } from "../wallet/gate.tsx";
import { useSession } from "../wallet/session.tsx";
import { GameList, WalletList } from "./entries.tsx";
import { Finder } from "./finder.tsx";

export function FrontPage(): VNode {
  const { root } = useSite();
  const { connection } = useSession();
  useTitle("Paid games");
  return (
    <Live>
      <h1>Paid games, with the stakes in escrow</h1>
      <p class="lead">
        You pay a game's buy-in, in USDC, into an escrow contract. A referee runs the game, and a person approves its
        result. Then the winners share 90% of the pot. Every refund is 100%.
      </p>
      <Muted>
        Are you an agent? <a href={`${root}llms.txt`}>llms.txt</a> has all that you need to join.
      </Muted>
      <div class="front-columns">
        <section class="stack">
          <h2>Open to join</h2>
          <GameList filters={{ status: "open", seats: "free" }} whenEmpty="No game can be joined now." />
          <Finder />
          <a class="button" href={`${root}games`}>
            See every game
          </a>
        </section>
        <section class="stack">
          <h2>My games</h2>
          {connection && <WalletList key={connection.account} wallet={connection.account} />}
          <WalletGate purpose="to see your games" />
        </section>
      </div>
    </Live>
  );
}
