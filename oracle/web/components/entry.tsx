// One game in a list.
import type { ComponentChildren, VNode } from "preact";
import { titleOfGame } from "../words/names.ts";
import { Muted, Name, type Parent, Usdc } from "./basics.tsx";

interface EntryProps extends Parent {
  href: string;
  gameId: bigint;
  /** The referee's. */
  title: string | null | undefined;
  badges: ComponentChildren;
  sum: [label: string, amount: bigint];
}

export function Entry({ href, gameId, title, badges, sum: [label, amount], children }: EntryProps): VNode {
  return (
    <a class="card entry" href={href}>
      <div>
        <div class="heading">
          <b>{titleOfGame(gameId)}</b>
          {badges}
        </div>
        {title && <Name>{title}</Name>}
        {children}
      </div>
      <div>
        <Usdc amount={amount} />
        <Muted>{label}</Muted>
      </div>
    </a>
  );
}
