import { fill, h } from "../dom.ts";
import { type Site, titleOf } from "../site.ts";
import { badge, facts, hex, muted } from "./basics.ts";

/** Draws the frame of a page, and returns the element for its content. */
export function layout(site: Site, home: string): HTMLElement {
  const main = h("main", {}, muted("Loading…"));
  fill(
    document.body,
    h(
      "header",
      {},
      h("a", { href: home }, h("img", { src: `${site.root}assets/icon.svg`, alt: "" }), "Island Escrow"),
      badge(titleOf(site.network)),
    ),
    main,
    h(
      "footer",
      {},
      facts("facts", [
        ["Escrow", hex(site.escrow)],
        ["Trusted referees", site.referees.map(hex)],
      ]),
      muted(
        site.oracleUrl
          ? "These addresses are built into this copy of the page. The oracle cannot change them."
          : "The oracle serves this page, and could change it. For real money, use a copy that is hosted elsewhere.",
      ),
    ),
  );
  return main;
}
