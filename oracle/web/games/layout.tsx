import type { VNode } from "preact";
import type { Parent } from "../components/basics.tsx";
import { Layout } from "../components/layout.tsx";
import { useSite } from "../site.ts";

/** The frame of the players' pages. */
export function PlayersLayout({ children }: Parent): VNode {
  return (
    <Layout home={useSite().root} advice="use the command line with your own settings">
      {children}
    </Layout>
  );
}
