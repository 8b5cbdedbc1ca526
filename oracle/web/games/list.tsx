// /games: every game, or with `?wallet=` those of one wallet.
import type { VNode } from "preact";
import { address } from "../../protocol/fields.ts";
import { Hash } from "../components/basics.tsx";
import { CannotShow, Live } from "../components/layout.tsx";
import { useTitle } from "../hooks/title.ts";
import { GameList, WalletList } from "./entries.tsx";
import { Finder } from "./finder.tsx";

export function ListPage(): VNode {
  const typed = new URLSearchParams(location.search).get("wallet");
  const title = typed ? "A wallet's games" : "Games";
  useTitle(title);
  const { data: wallet, error } = address.nullable().safeParse(typed || null);
  if (error) return <CannotShow why={`The wallet ${error.issues[0]?.message}.`} />;

  return (
    <Live>
      <h1>{title}</h1>
      {wallet && <Hash value={wallet} />}
      <Finder />
      {wallet ? <WalletList wallet={wallet} /> : <GameList whenEmpty="No game has been opened yet." />}
    </Live>
  );
}
