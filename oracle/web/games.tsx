// The players' pages: the front page, the lists of games, one game, and the way back for a mistake.
import { start } from "./start.tsx";
import type { VNode } from "preact";
import { Layout, WithGameId } from "./components/layout.tsx";
import { FrontPage } from "./games/front.tsx";
import { GamePage } from "./games/game.tsx";
import { ListPage } from "./games/list.tsx";
import { NoSuchPage } from "./games/no-such-page.tsx";
import { ReturnsPage } from "./games/returns.tsx";
import { useSite } from "./site.ts";

function Games(): VNode {
  const { root, route } = useSite();
  return (
    <Layout home={root} advice="use the command line with your own settings">
      {route === "/" && <FrontPage />}
      {route === "/games" && <ListPage />}
      {route === "/games/:id" && <WithGameId text={location.pathname.split("/").at(-1) ?? ""} page={GamePage} />}
      {route === "/returns" && <ReturnsPage />}
      {route === "unknown" && <NoSuchPage />}
    </Layout>
  );
}

start(<Games />);
