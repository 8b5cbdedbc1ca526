import { fill, h } from "../dom.ts";
import { type Site, titleOf } from "../site.ts";
import { explainFailure } from "../wallets.ts";
import { badge, facts, hex, muted, notice } from "./basics.ts";

/** Draws the frame of a page, and returns the element for its content. `advice` names the way that trusts no oracle. */
export function layout(site: Site, home: string, advice: string): HTMLElement {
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
          : `The oracle serves this page, and could change it. For real money, ${advice}.`,
      ),
    ),
  );
  return main;
}

export const showFailure = (main: HTMLElement, error: unknown): void =>
  fill(main, notice("bad", "This page cannot be shown", h("p", {}, explainFailure(error))));
