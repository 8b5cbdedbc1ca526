// The rules for a person. Their text is the one that agents read.
import { html, raw } from "hono/html";
import { marked } from "marked";
import { legend, picture } from "../replay/picture.ts";
import type { Html, Page } from "./frame.ts";

const EXAMPLE_NAMES = ["ASH", "BIRCH", "CEDAR", "ELM", "FIR", "OAK"];

export const examplePicture = (): Html =>
  picture({
    seats: EXAMPLE_NAMES.map((name) => ({ name, kind: "player", isEjected: name === "ELM" })),
    arrows: [
      { kind: "message", from: "ASH", to: "FIR" },
      { kind: "message", from: "OAK", to: "ASH" },
      { kind: "message", from: "CEDAR", to: "BIRCH" },
      { kind: "eject", from: "ASH", to: "CEDAR" },
      { kind: "eject", from: "FIR", to: "CEDAR" },
      { kind: "eject", from: "OAK", to: "CEDAR" },
      { kind: "eject", from: "BIRCH", to: "OAK" },
    ],
  });

/** The page has a heading of its own, and the table's empty corner is the heading of nothing. */
const inHtml = (rules: string): string =>
  marked.parse(rules.replace(/^## .*/, ""), { async: false }).replace("<th></th>", "<td></td>");

/** `rules` is our own Markdown, with nobody else's words in it. */
export const rulesPage = (rules: string): Page => ({
  title: "The rules",
  section: "rules",
  main: html`<h1>The rules</h1>
    <div class="beside">
      <figure class="stack">
        ${examplePicture()} ${legend(["message", "eject"])}
        <figcaption class="muted">An example. ELM is out, and three have agreed that CEDAR goes next.</figcaption>
      </figure>
      <div class="card prose">${raw(inHtml(rules))}</div>
    </div>`,
});
