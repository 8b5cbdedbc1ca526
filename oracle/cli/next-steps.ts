// What can be done with a game in each status, and by whom.
import { usdcDecimal } from "../protocol/amounts.ts";
import { formatTime } from "../protocol/dates.ts";
import type { Game } from "../protocol/documents.ts";
import { table } from "./terminal.ts";

/** A game as the user chose it, to paste into another command. */
export function gameOperand(gameId: bigint, { name }: { name?: string }): string {
  if (name === undefined) return String(gameId);
  return `--name ${/^\w[\w.-]*$/.test(name) ? name : `'${name.replaceAll("'", `'\\''`)}'`}`;
}

/** Who does what, and the command for it. */
type Step = [what: string, command: string];

interface Advice {
  /** What is going on. */
  news: string[];
  steps: Step[];
}

export function nextSteps(game: Game, flags: { name?: string }): string[] {
  const { news, steps } = adviceFor(game, gameOperand(game.gameId, flags));
  if (news.length === 0) return [];
  return ["", ...news, ...table(steps.map(([what, command]) => [what, `island-escrow ${command}`]))];
}

function adviceFor(game: Game, id: string): Advice {
  const { deadline, proposal, problem } = game;
  const look: Step = ["See how far it is", `game show ${id}`];
  const expiry = (goal: string): string =>
    `Unless it is ${goal} by ${formatTime(deadline ?? 0)}, it expires and everyone is refunded.`;
  const revision = proposal ? ` --revision ${proposal.revision + 1}` : "";
  const resultIn = (file: string): string => `game result ${id} ${file}${revision}`;
  const result = resultIn("result.json");
  const waysOut: Step[] = [
    ['The referee calls it off with "winners": []', resultIn("no-winners.json")],
    ["The approver calls it off at once", `void ${id}`],
  ];

  switch (game.status) {
    case "opening":
      return { news: ["The oracle is sending the transaction that opens it. It takes deposits then."], steps: [look] };
    case "open":
      return {
        news: [
          `It takes deposits. ${expiry("locked")}`,
          `A plain transfer to the escrow is no deposit, and may be lost. Pay with the command below, or on the oracle's page /games/${game.gameId}.`,
        ],
        steps: [
          ["A player pays", `deposit ${id} --max ${usdcDecimal(game.buyIn)}`],
          problem?.code === "not_a_depositor"
            ? ["The referee seats those who are left", `game lock ${id} roster.json --revision <a higher number>`]
            : ["The referee seats the players", `game lock ${id} roster.json`],
          ["The referee calls it off", `game cancel ${id}`],
        ],
      };
    case "locking":
      return { news: ["The oracle is sending the transaction that locks it. Play begins then."], steps: [look] };
    case "locked":
      return {
        news: [`Its seats are fixed, and it waits for its result. ${expiry("settled")}`],
        steps: [["The referee reports the winners", `${result} --transcript <file>`], ...waysOut],
      };
    case "awaiting_approval":
      return {
        news: [`Nothing is paid until the approver signs. Tell them the result hash. ${expiry("settled")}`],
        steps: [
          ["The approver checks it, and signs", `approve ${id}`],
          ["The approver sends it back", `reject ${id} --reason <text>`],
          ["The referee corrects it", result],
          ...waysOut,
        ],
      };
    case "rejected":
      return {
        news: [`The approver has sent its result back. ${expiry("settled")}`],
        steps: [
          ["The referee corrects it", result],
          ["The approver accepts it after all", `approve ${id}`],
          ...waysOut,
        ],
      };
    case "settling":
      return { news: ["It is approved, which is final. The oracle is sending the payout."], steps: [look] };
    case "cancelling":
      return {
        news: ["The oracle is sending the transaction that cancels it. Then it refunds every deposit in full."],
        steps: [look],
      };
    case "settled":
    case "cancelled":
    case "expired":
      return adviceAtTheEnd(game, id);
    // A later oracle may have a status that this release does not know.
    default:
      return { news: [], steps: [] };
  }
}

const ENDINGS: Partial<Record<Game["status"], string>> = {
  settled: "Its pot has been paid out, which is final.",
  cancelled: "It was called off, with no winner and no fee.",
  expired: "Its deadline has passed, so there is no winner and no fee.",
};

function adviceAtTheEnd({ status, deposits, payouts }: Game, id: string): Advice {
  const isDue = (deposit: Game["deposits"][number]): boolean =>
    status === "settled" ? deposit.status === "held" : deposit.status !== "refunded";
  const due = deposits.filter(isDue).length;
  const advice: Advice = { news: [`${ENDINGS[status]} Another game needs another id.`], steps: [] };
  if (due > 0) {
    advice.news.push(`Refunds follow: the oracle sends them by itself, in full. Still to come: ${due}.`);
    advice.steps.push(["See the refunds arrive", `game show ${id}`], ["A player need not wait", `refund ${id}`]);
  } else if (status !== "settled" && deposits.length > 0) {
    advice.news.push("Every deposit has been refunded.");
  }
  if (payouts.some(({ delivered }) => !delivered)) {
    advice.news.push("USDC refused a payment, which waits in the escrow as a credit.");
    advice.steps.push(["Anyone sends it, once USDC allows", "claim <wallet>"]);
  }
  advice.steps.push(["Anyone checks it against the chain", `receipt verify ${id}`]);
  return advice;
}
