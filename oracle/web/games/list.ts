import { type Game, type GamePage, type GameStatus, isFinished } from "../../protocol/documents.ts";
import { inWords } from "../../protocol/text.ts";
import { button, muted, name, notice, statusBadge, timeLeft, usdc } from "../components/basics.ts";
import { type Child, fill, h } from "../dom.ts";
import type { Site } from "../site.ts";
import { explainFailure } from "../wallets.ts";
import { titleOfGame } from "./title.ts";

const PAGE_SIZE = 20;

export async function showList(site: Site, main: HTMLElement): Promise<void> {
  const [open, recent] = await Promise.all([
    section(site, "open", "No game takes deposits now."),
    section(site, undefined, "No game has been played yet."),
  ]);
  document.title = "Games · Island Escrow";
  fill(
    main,
    h("h1", {}, "Games"),
    h(
      "p",
      { className: "lead" },
      "Stakes are held in USDC until a person approves the result. Winners share 90% of the pot, and every refund is 100%.",
    ),
    muted(
      "Are you an agent? ",
      h("a", { href: `${site.root}llms.txt` }, "llms.txt"),
      " has all that you need to join.",
    ),
    h("h2", {}, "Open to join"),
    open,
    h("h2", {}, "Recent"),
    recent,
  );
}

/** The games with `status`, or else all that are not open, a page at a time. */
async function section(site: Site, status: GameStatus | undefined, whenEmpty: string): Promise<HTMLElement> {
  const list = h("div", { className: "entries" });
  const games: Game[] = [];
  const load = (after?: number): Promise<GamePage> => site.oracle.games({ status, after, limit: PAGE_SIZE });

  function add(page: GamePage): void {
    games.push(...page.games.filter((game) => status ?? game.status !== "open"));
    const { next } = page;
    const failure = h("div", {});
    const more = button(
      "quiet",
      () => {
        more.disabled = true;
        load(next ?? undefined).then(add, (error: unknown) => {
          more.disabled = false;
          fill(failure, notice("bad", explainFailure(error)));
        });
      },
      "Show older games",
    );
    fill(
      list,
      games.map((game) => entry(site, game)),
      next === null ? games.length === 0 && h("div", { className: "card" }, muted(whenEmpty)) : [more, failure],
    );
  }

  add(await load());
  return list;
}

function entry({ root }: Site, game: Game): HTMLElement {
  const { gameId, status, pot, buyIn, deadline } = game;
  const time = deadline !== null && !isFinished(status) && [" · ", timeLeft(deadline), " left"];
  return h(
    "a",
    { className: "card entry", href: `${root}games/${gameId}` },
    h(
      "div",
      {},
      h("div", { className: "heading" }, h("b", {}, titleOfGame(gameId)), statusBadge(status)),
      game.announcement && h("div", {}, name(game.announcement.title)),
      muted(news(game), time),
    ),
    h("div", {}, usdc(pot || buyIn), muted(pot ? "pot" : "buy-in")),
  );
}

function news({ status, deposits, seats, proposal }: Game): Child {
  const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;
  if (status === "cancelled" || status === "expired") return "Every deposit goes back in full";
  if (status === "settled" && proposal) return ["Won by ", name(inWords(proposal.result.message.winners))];
  if (seats.length > 0 && status !== "open") return count(seats.length, "seat");
  return count(deposits.filter((deposit) => deposit.status !== "refunded").length, "deposit");
}
