import type { Game } from "../../protocol/documents.ts";
import { inWords } from "../../protocol/text.ts";
import { badge, card, muted, name, timeLeft, usdc } from "../components/basics.ts";
import { fill, h } from "../dom.ts";
import type { Site } from "../site.ts";

/** An oracle could hand out pages for ever. */
const MOST_PAGES = 20;

export async function showWaiting(
  { oracle }: Site,
  main: HTMLElement,
  linkTo: (gameId: bigint) => string,
): Promise<void> {
  const games: Game[] = [];
  let after: number | undefined;
  for (let pages = 0; pages === 0 || (after !== undefined && pages < MOST_PAGES); pages++) {
    const page = await oracle.games({ status: "awaiting_approval", limit: 100, after });
    games.push(...page.games);
    after = page.next ?? undefined;
  }
  games.sort((a, b) => (a.deadline ?? 0) - (b.deadline ?? 0));

  const entry = ({ gameId, pot, deadline, proposal }: Game): HTMLElement => {
    const warnings = proposal?.warnings.length ?? 0;
    return h(
      "a",
      { className: "card entry", href: linkTo(gameId) },
      h(
        "div",
        {},
        h("b", {}, `Game ${gameId}`),
        warnings > 0 && badge(`${warnings} warning${warnings > 1 ? "s" : ""}`, "warn"),
        muted("Won by ", name(inWords(proposal?.result.message.winners ?? []) || "nobody")),
      ),
      h("div", {}, usdc(pot), muted("Time left: ", timeLeft(deadline ?? 0))),
    );
  };
  document.title = "Waiting for approval · Island Escrow";
  fill(
    main,
    h("h1", {}, "Waiting for approval"),
    games.length > 0
      ? [
          muted(
            `${after === undefined ? "The" : `Of the newest ${games.length}, the`} most urgent come first. A game is checked when you open it.`,
          ),
          games.map(entry),
        ]
      : card("All clear", muted("No game is waiting for you.")),
  );
}
