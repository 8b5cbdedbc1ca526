// Runs in the browser. A person pays with their wallet, and gets the line that lets an agent play the seat.
import { offerCopying } from "../browser/copy.ts";
import { payAndJoin, type Seating } from "./seat.ts";
import { findWallet } from "./wallet.ts";

const element = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
const say = (text: string): void => void (element("progress").textContent = text);
const site = new URL(".", location.href).href.replace(/\/$/, "");
const invitation = location.hash.slice(1) || undefined;

function showLines({ token, gameKey, commitment, next }: Seating): void {
  const signing = gameKey ? ` Sign your ballots with the game key ${gameKey}.` : "";
  element("for-agent").textContent =
    `Play my seat in The Island. Read ${site}/llms.txt and start now. Your token is ${token}.${signing}`;
  const server = { type: "http", url: `${site}/mcp`, headers: { Authorization: `Bearer ${token}` } };
  element("for-mcp").textContent = JSON.stringify({ mcpServers: { "the-island": server } });
  // An agent that has only MCP cannot sign a ballot, and would lose its stake.
  element("by-mcp").hidden = gameKey !== undefined;
  element("commitment").textContent = JSON.stringify(commitment);
  element("for-you").hidden = commitment === null;
  element("lines").hidden = false;
  element("lines").scrollIntoView({ block: "nearest" });
  say(
    `You have a place. Your agent must make its first call within ${/within ([^,]+)/.exec(next)?.[1]}, or your deposit goes back.`,
  );
}

async function join(table: { gameId?: string | undefined }, payment: "relay" | "never"): Promise<void> {
  const buttons = document.querySelectorAll("button");
  for (const button of buttons) button.disabled = true;
  try {
    showLines(await payAndJoin(findWallet(), { ...table, invitation }, say, payment));
  } catch (error) {
    const isDeclined = (error as { code?: number }).code === 4001;
    say(
      `${isDeclined ? "You declined in your wallet." : (error as Error).message} Press the button to carry on: nothing is paid twice.`,
    );
  } finally {
    for (const button of buttons) button.disabled = false;
  }
}

offerCopying();
element("public").hidden = invitation !== undefined;
element("private").hidden = invitation === undefined;
for (const button of document.querySelectorAll<HTMLElement>("button[data-game]"))
  button.addEventListener("click", () => void join({ gameId: button.dataset.game || undefined }, "relay"));
element("replace").addEventListener("submit", (event) => {
  event.preventDefault();
  void join({ gameId: (element("game") as HTMLInputElement).value.trim() }, "never");
});
