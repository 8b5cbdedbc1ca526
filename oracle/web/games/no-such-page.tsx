import type { VNode } from "preact";
import { useTitle } from "../hooks/title.ts";
import { useSite } from "../site.ts";
import { Finder } from "./finder.tsx";

export function NoSuchPage(): VNode {
  useTitle("No such page");
  return (
    <>
      <h1>There is no page at this address</h1>
      <Finder />
      <a class="button" href={useSite().root}>
        Go to the front page
      </a>
    </>
  );
}
