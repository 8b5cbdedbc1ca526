// The players' pages: the front page, the lists of games, and the way back for a mistake.
import { start } from "./start.tsx";
import type { VNode } from "preact";
import { FrontPage } from "./games/front.tsx";
import { PlayersLayout } from "./games/layout.tsx";
import { ListPage } from "./games/list.tsx";
import { NoSuchPage } from "./games/no-such-page.tsx";
import { ReturnsPage } from "./games/returns.tsx";
import { useSite } from "./site.ts";

function Games(): VNode {
  const { route } = useSite();
  return (
    <PlayersLayout>
      {route === "/" && <FrontPage />}
      {route === "/games" && <ListPage />}
      {route === "/returns" && <ReturnsPage />}
      {route === "unknown" && <NoSuchPage />}
    </PlayersLayout>
  );
}

start(<Games />);
