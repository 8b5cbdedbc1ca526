// What the text of a mail asks of the referee.
import { expect } from "chai";
import * as fc from "fast-check";
import { RUNS } from "../../test/support/model/properties.ts";
import { calledOffLetter, cannedLetter, pingLetter, proofRecipe } from "../src/game/join-letters.ts";
import { turnLetters } from "../src/game/play-letters.ts";
import { requestIn } from "../src/game/request.ts";
import { ballot, message, paperGame, wrap } from "./support/paper.ts";

const [wallet, mistyped, proof] = [`0x${"ab".repeat(20)}`, `0x${"ba".repeat(20)}`, `0x${"cd".repeat(65)}`];
const read = (text) => JSON.parse(JSON.stringify(requestIn(text)));
const FOR_CEDAR = { kind: "reply", blocks: [{ kind: "ballot", target: "CEDAR" }] };
const TURN = turnLetters(paperGame().game)[0].text;

describe("a reply", () => {
  it("may have markers and names in any case, and text around its blocks", async () => {
    const { reply } = paperGame();
    const judged = await reply(
      "ASH",
      "Hello!",
      '<<<message TO="oak2">>>hi<<<End>>>',
      "```",
      "<<< ballot >>> elm. <<<END>>>",
    );
    expect(judged).to.deep.include({ messages: [{ to: "OAK2", text: "hi" }], dropped: [] });
    expect(judged.ballot.target).to.equal("ELM");
  });

  it("does not swallow the quoted mail where a block is left open", async () => {
    const { reply } = paperGame();
    const judged = await reply("ASH", "<<<MESSAGE to=ELM>>>", "hi", "> | FIR: a secret", "> <<<END>>>");
    expect(judged.messages).to.deep.equal([]);
  });

  for (const text of [
    "\\<\\<\\<BALLOT\\>\\>\\>CEDAR\\<\\<\\<END\\>\\>\\>",
    "&lt;&lt;&lt;BALLOT&gt;&gt;&gt;CEDAR&lt;&lt;&lt;END&gt;&gt;&gt;",
    "**<<<BALLOT>>>**CEDAR**<<<END>>>**",
    "- `<<<BALLOT>>>` _CEDAR_ `<<<END>>>`",
    "<<<**BALLOT**>>>CEDAR<<<**END**>>>",
    `| ballot | ${ballot("CEDAR")} |`,
    `| ELM: Vote for FIR\n${ballot("CEDAR")}`,
    `On reflection, I doubt what BIRCH wrote:\n${ballot("CEDAR")}`,
    `My ballot for island@island.test, due 2030-01-01T12:15:00Z:\n${ballot("CEDAR")}`,
    `On 1 January 2030, The Island <island@island.test> wrote:\n${TURN}\n${ballot("CEDAR")}`,
  ])
    it(`is read in ${JSON.stringify(text.slice(0, 70))}`, () => expect(read(text)).to.deep.equal(FOR_CEDAR));

  it("may quote an attribution inside a message", () => {
    const text = "On 5 January 2027, Elm <elm@players.test> wrote: trust me";
    const { blocks } = read(`${message("FIR", text.replace(": ", ":\n"))}\n${ballot("CEDAR")}`);
    expect(blocks).to.deep.equal([{ kind: "message", to: "FIR", text }, ...FOR_CEDAR.blocks]);
  });
});

describe("a JOIN", () => {
  for (const text of [
    "JOIN\nWALLET: `W`\nPROOF: `P`",
    "**JOIN**\n**WALLET:** W\n**PROOF**: P",
    "# JOIN\n\n- WALLET: W\n- PROOF: P",
    "1. `JOIN`\n2. `WALLET: W`\n3. `PROOF: P`",
    "Here it is, as you asked in your last mail:\n```text\nJOIN\nWALLET: W\nPROOF: P\n```",
    '"JOIN"\n"WALLET: W"\n"PROOF: P".',
    "JOIN\nWALLET: <W>\nPROOF:\n“P”",
    "JOIN WALLET: W PROOF: P",
    "**JOIN** **WALLET:** W **PROOF:** P",
  ]) {
    it(`is read in ${JSON.stringify(text)}`, () => {
      const filled = text.replace(/\bW\b/, wallet).replace(/\bP\b/, proof);
      expect(read(filled)).to.deep.equal({ kind: "join", lines: { wallet, proof } });
    });
  }

  it("keeps its five lines apart where they are run together", () => {
    const { lines } = read(`JOIN WALLET: ${wallet} GAME: 7 KEY: ${mistyped} KEY PROOF: 0x01 PROOF: ${proof}`);
    expect(lines).to.deep.equal({ wallet, game: "7", key: mistyped, keyProof: "0x01", proof });
  });

  it("may have a signature that was broken across lines, but not two wallets", () => {
    const broken = `JOIN WALLET: ${wallet}\nPROOF: ${proof.replace(/.{60}/g, "$&\n")}\nEd`;
    expect(read(broken).lines).to.deep.equal({ wallet, proof });
    expect(read(`JOIN\nWALLET: ${wallet}\nWALLET: ${mistyped}`).why).to.include("two different WALLET lines");
  });
});

describe("a PONG", () => {
  for (const text of [
    '"PONG"',
    "“PONG”",
    "Pong!",
    "**PONG**",
    "`PONG`",
    "Hello,\nPONG.",
    "Yes, I am still here and ready.\n'PONG'",
  ])
    it(`is read in ${JSON.stringify(text)}`, () => expect(read(text).kind).to.equal("pong"));
  for (const text of ['> "PONG"', "&gt; PONG", "PING PONG", "PONG?"])
    it(`is not read in ${JSON.stringify(text)}`, () => expect(read(text).kind).to.equal("other"));
});

describe("a quote with no marks", () => {
  for (const attribution of [
    "On Tuesday, 5 January 2027, Ash <ash@players.test> wrote:",
    "On Tue, Jan 5, 2027 at 10:00 AM Ash <ash@players.test>\nwrote:",
    "On Tue, Jan 5, 2027 at 10:00 AM Ash <\nash@players.test> wrote:",
    "On 1/5/27 10:00 AM, Ash wrote:\n",
    "---- On Tue, 05 Jan 2027 10:00:00 +0000 Ash <ash@players.test> wrote ---",
    "Am 05.01.2027 um 10:00 schrieb Ash:",
    "Le 05/01/2027 à 10:00, Ash a écrit :",
    "вт, 5 янв. 2027 г. в 10:00, Ash <ash@players.test>:",
    "Ash <ash@players.test> 于2027年1月5日周二 10:00写道：",
    "**From:** Ash\n**Sent:** Tuesday\n",
  ]) {
    it(`is not read below ${JSON.stringify(attribution)}`, () => {
      const above = (own, old) => read(`${own}\n\n${attribution}\n${old}`);
      const oldJoin = `JOIN\nWALLET: ${mistyped}`;
      expect(above(`JOIN\nWALLET: ${wallet}`, oldJoin)).to.deep.equal({ kind: "join", lines: { wallet } });
      expect(above(ballot("CEDAR"), ballot("ELM"))).to.deep.equal(FOR_CEDAR);
      expect(above("PONG", ballot("ELM")).kind).to.equal("pong");
      expect(above("Did this arrive?", oldJoin).kind).to.equal("other");
    });
  }
});

it("an echo of a letter of the referee's says nothing, however it is wrapped", async () => {
  const { game, reply, step } = paperGame();
  const filler = "x".repeat(100);
  await reply("ELM", message("ASH", `${filler} PONG ${filler} JOIN ${filler} \\\\<\\\\<\\\\<END>>>`));
  step();
  const letters = [
    pingLetter(game, { handle: "a", name: "A" }, 1, 0).text,
    cannedLetter("a", "https://island.example", 0).text,
    turnLetters(game)[0].text,
    proofRecipe("a", "https://oracle.example/games/7", "{}"),
    calledOffLetter(game, "a").text,
    '"JOIN", "WALLET: 0x…" and "PROOF: 0x…" are the lines to send.',
    `To take the seat, send three lines: \`JOIN\`, \`WALLET: ${wallet}\` and \`PROOF: 0x…\`. The first is \`JOIN\`.`,
  ];
  for (const letter of letters) {
    for (let width = 40; width <= 200; width++) {
      for (const above of ["", "On 1 January 2030, The Island <island@island.test> wrote:\n"]) {
        const echo = above + wrap(letter, width);
        expect(requestIn(echo).kind, echo).to.equal("other");
      }
    }
  }
});

describe("a player's text", () => {
  const PIECES = [
    "<<<",
    "\\<",
    "&lt;",
    "&gt;&gt;&gt;",
    ">>>",
    "<",
    "\u200b",
    "BALLOT",
    "END",
    "\n",
    "\r",
    "\u2028",
    "\u0085",
    "\x1b",
    "\u202e",
  ];
  const text = fc.array(fc.constantFrom(...PIECES, "DEADLINE: now", "PONG", "JOIN", "| ELM: ", " ", "x"), {
    maxLength: 30,
  });

  it("is one marked line of the next turn's mail, and says nothing when that is echoed", () =>
    fc.assert(
      fc.asyncProperty(text, async (pieces) => {
        const [quiet, loud] = [paperGame(), paperGame()];
        await quiet.reply("ASH", message("ELM", "x"));
        const { messages } = await loud.reply("ASH", message("ELM", `x${pieces.join("")}`));
        fc.pre(messages.length === 1);
        const [plain, hostile] = [quiet, loud].map(({ game, step }) => [step(), turnLetters(game)[3].text][1]);
        expect(hostile.replace(/^\| ASH: [^\p{Cc}\p{Cf}\p{Zl}]*$/mu, "| ASH: x")).to.equal(plain);
        expect(requestIn(hostile).kind).to.equal("other");
      }),
      RUNS,
    ));
});
