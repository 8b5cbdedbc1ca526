// The approver's pages: the queue, and one game.
import { start } from "./start.tsx";
import type { VNode } from "preact";
import { ApprovalPage } from "./approve/game.tsx";
import { homeOf } from "./approve/links.ts";
import { QueuePage } from "./approve/queue.tsx";
import { CannotShow, Layout, WithGameId } from "./components/layout.tsx";
import { useSite } from "./site.ts";

function Content(): VNode {
  const { route } = useSite();
  // A static host may send no frame-ancestors header, and the policy in the HTML cannot say it.
  if (window.top !== window) return <CannotShow why="It does not work inside another site. Open it in its own tab." />;

  // Static hosts have no routes, so there a game is named in the query.
  const inQuery = route ? undefined : new URLSearchParams(location.search).get("game");
  const id = route === "/approve/:id" ? location.pathname.split("/").at(-1) : inQuery;
  return id ? <WithGameId text={id} page={ApprovalPage} /> : <QueuePage />;
}

function Approve(): VNode {
  return (
    <Layout home={homeOf(useSite())} advice="use a copy that is hosted elsewhere">
      <Content />
    </Layout>
  );
}

start(<Approve />);
