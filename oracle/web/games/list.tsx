// /games: every game. `?status=` and `?search=` narrow it, and `?wallet=` gives the games of one wallet.
import type { VNode } from "preact";
import * as z from "zod";
import { queryString } from "../../client/request.ts";
import { GAME_STATUSES, type GameStatus } from "../../protocol/documents.ts";
import { address } from "../../protocol/fields.ts";
import { Hash, Muted, Name } from "../components/basics.tsx";
import { CannotShow, Live } from "../components/layout.tsx";
import { useTitle } from "../hooks/title.ts";
import { useSite } from "../site.ts";
import { titleOfStatus } from "../words/names.ts";
import { GameList, WalletList } from "./entries.tsx";
import { Finder } from "./finder.tsx";

const querySchema = z.object({
  wallet: address.optional(),
  status: z.enum(GAME_STATUSES, `must be one of ${GAME_STATUSES.join(", ")}`).optional(),
  search: z.string().optional(),
});
type Query = z.output<typeof querySchema>;

/** The others last only until a transaction is mined. */
const OFFERED: GameStatus[] = ["open", "locked", "awaiting_approval", "rejected", "settled", "cancelled", "expired"];

export function ListPage(): VNode {
  const given = [...new URLSearchParams(location.search)].filter(([, value]) => value !== "");
  const { data: query, error } = querySchema.safeParse(Object.fromEntries(given));
  const title = query?.wallet ? "A wallet's games" : "Games";
  useTitle(title);
  if (error) return <CannotShow why={`The ${error.issues[0]?.path.join()} ${error.issues[0]?.message}.`} />;

  const { wallet } = query;
  return (
    <Live>
      <h1>{title}</h1>
      {wallet && <Hash value={wallet} />}
      <Finder />
      {wallet ? <WalletList wallet={wallet} /> : <FilteredList status={query.status} search={query.search} />}
      {wallet && <MissingPayment />}
    </Live>
  );
}

function MissingPayment(): VNode {
  return (
    <Muted>
      Is a payment missing? A plain transfer to the escrow is no deposit, but you can{" "}
      <a href={`${useSite().root}returns`}>ask for it back</a>.
    </Muted>
  );
}

function FilteredList({ status, search }: Omit<Query, "wallet">): VNode {
  const { root } = useSite();
  const link = (offered: GameStatus | undefined): VNode => (
    <a href={`${root}games${queryString({ search, status: offered })}`} aria-current={offered === status && "page"}>
      {offered ? titleOfStatus(offered) : "all"}
    </a>
  );
  const ofStatus = status ? `No game is ${titleOfStatus(status)} now.` : "No game has been opened yet.";
  return (
    <>
      <nav class="filters" aria-label="Status">
        {[undefined, ...OFFERED].map(link)}
      </nav>
      {search && (
        <Muted>
          Named “<Name>{search}</Name>”, or with that in the title. <a href={`${root}games`}>See every game</a>
        </Muted>
      )}
      <GameList
        filters={{ status, search }}
        whenEmpty={search ? "No such game is found. A name must be typed exactly, and a title need not be." : ofStatus}
      />
    </>
  );
}
