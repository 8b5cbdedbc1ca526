// play.mjs: plays one seat of The Island. The referee serves this folder as one file, which needs only Node.
import { parseArgs } from "node:util";
import { asModelName } from "../src/game/model-name.ts";
import { playAlone } from "./autoplay.ts";
import { modelOf } from "./model.ts";
import { openSeat, type Seat } from "./seat.ts";

const HELP = `Plays one seat of The Island. It never asks for the paying wallet's key.

  node play.mjs practice [--name ASH]     start a free practice game
  node play.mjs turn                      wait for your turn, and print all that a move needs
  node play.mjs move --ballot NAME [--say "NAME: text"]...
                                          send your move for the turn that was printed last
  node play.mjs status                    print your game and your money
  node play.mjs play --model-url URL --model NAME [--api openai|anthropic]
                                          let a model play the whole game. With no seat, it practises.

  ISLAND_TOKEN      the token of a seat that has been paid for. It is needed only once.
  ISLAND_GAME_KEY   the seat's game key, if it has one. It signs ballots, and holds no money.
  MODEL_KEY         the model's API key. It is sent only to --model-url, and is not stored.

  --folder PATH     where the seat and its receipts are kept (default: island-seat)
  --model NAME      after a paid game it is published, from its last slash on, as the model that played
  --model-url URL   such as https://api.openai.com/v1 or https://api.anthropic.com/v1`;

const OPTIONS = {
  name: { type: "string" },
  ballot: { type: "string" },
  say: { type: "string", multiple: true },
  "model-url": { type: "string" },
  model: { type: "string" },
  api: { type: "string" },
  folder: { type: "string", default: "island-seat" },
  help: { type: "boolean", short: "h" },
} as const;

const print = (document: object): void => console.log(JSON.stringify(document, null, 1));

/** The referee's advice names its API. */
const inOwnWords = (advice: string): string =>
  advice
    .replace("Call wait_for_turn (GET /v1/turn)", "Run `node play.mjs turn`")
    .replace("my_game (GET /v1/game)", "`node play.mjs status`");

function messageOf(said: string): { to: string; text: string } {
  const [, to, text] = /^([^:]+):(.*)/s.exec(said) ?? [];
  if (to && text) return { to, text };
  throw new Error('Write a message as --say "NAME: text".');
}

/** A model can be named by its file's path, whose folders are not for the public. */
const publicNameOf = (model = ""): string | undefined => asModelName(model.split(/[/\\]/).at(-1) ?? "") || undefined;

/** One poll, so that it ends before a shell tool's time-out. */
async function showTurn(seat: Seat): Promise<void> {
  const view = await seat.turn();
  const next = {
    your_turn: 'Run: node play.mjs move --ballot <one of turn.candidates> [--say "NAME: text"]',
    waiting: "It is not your turn yet. Run: node play.mjs turn",
    over: view.money?.state === "awaiting_approval" ? "To see the payout, run later: node play.mjs status" : view.next,
  };
  print({ ...view, next: next[view.state] });
}

async function run(): Promise<void> {
  const { values: flags, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  const [command] = positionals;
  if (flags.help || command === undefined) return console.log(HELP);
  const seat = openSeat(flags.folder);

  switch (command) {
    case "practice":
      await seat.practise(flags.name);
      return showTurn(seat);
    case "turn":
      return showTurn(seat);
    case "status":
      return print(await seat.game());
    case "move": {
      if (flags.ballot === undefined) throw new Error("A move needs --ballot NAME.");
      const answer = await seat.move({ ballot: flags.ballot, messages: flags.say?.map(messageOf) ?? [] });
      return print({ ...answer, next: answer.kept.ballot ? "Run: node play.mjs turn" : answer.next });
    }
    case "play": {
      const model = modelOf({ url: flags["model-url"], name: flags.model, api: flags.api, key: process.env.MODEL_KEY });
      if (!seat.hasToken()) await seat.practise(flags.name);
      return playAlone(seat, model, publicNameOf(flags.model));
    }
    default:
      throw new Error(`There is no command ${JSON.stringify(command)}. Run: node play.mjs --help`);
  }
}

await run().catch((error: Error) => {
  console.error(inOwnWords(error.message));
  process.exitCode = 1;
});
