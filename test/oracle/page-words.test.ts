import { expect } from "chai";
import { mailtoWith } from "../../oracle/protocol/seat-request.ts";
import { pathOfSearch } from "../../oracle/web/games/search.ts";
import { explainFailure, fromPrompt } from "../../oracle/web/wallet/errors.ts";
import { changesBetween } from "../../oracle/web/words/changes.ts";
import { describeStake } from "../../oracle/web/words/stake.ts";
import { spanOf } from "../../oracle/web/words/time.ts";
import { players } from "../support/chain.ts";
import { resultOf, seatsOf } from "../support/messages.ts";

const { address } = players[0];

describe("a search on a page", () => {
  it("takes an id or a wallet as people type and paste them", () => {
    for (const typed of ["7", " 7\n", "#7", "Game 7", "game #007", "７", "\u200e7", `0x${"7".padStart(64, "0")}`])
      expect(pathOfSearch(typed), typed).to.equal("games/7");
    for (const typed of [address, address.toLowerCase(), `${address.toUpperCase()}\u00a0`])
      expect(pathOfSearch(typed)).to.equal(`games?wallet=${address}`);
  });

  it("takes anything else for a name or a title, as it was typed", () => {
    expect(pathOfSearch("../approve")).to.equal("games?search=..%2Fapprove");
    expect(pathOfSearch(" 0x night\u200c ")).to.equal("games?search=0x+night%E2%80%8C");
  });

  it("says what is wrong with an id or a wallet", () => {
    expect(() => pathOfSearch("")).to.throw("Type a game's id");
    expect(() => pathOfSearch(address.slice(0, -1))).to.throw("0x and 40 hex digits");
    expect(() => pathOfSearch(String(2n ** 256n))).to.throw("must be below 2^256");
  });
});

it("a mail that asks for a seat keeps the referee's address and subject, and no other field", () => {
  for (const [joinUrl, start] of [
    ["mailto:a+b@example.com", "mailto:a+b@example.com?subject=JOIN"],
    ["MAILTO:a@example.com?body=Hi&Subject=A%20seat&bcc=c@example.com#x", "mailto:a@example.com?Subject=A%20seat"],
  ])
    expect(mailtoWith(joinUrl, ["JOIN", "GAME: 7"])).to.equal(`${start}&body=JOIN%0D%0AGAME%3A%207`);
});

describe("the changes of a revised result", () => {
  const before = resultOf(1n, seatsOf(players));

  it("count a repeated ballot, name a new order, and stay short", () => {
    const { ballots } = before;
    const changed = (changes) => changesBetween(before, { ...before, ...changes });
    expect(changed({ ballots: [...ballots, ballots[0]] })).to.deep.equal(["Ballots added: ASH for GORSE in stage 1."]);
    expect(changed({ ballots: ballots.toReversed() })).to.deep.equal([
      "The same ballots have another order, or other signatures.",
    ]);
    expect(changed({ ballots: [] })[0]).to.match(/^Ballots removed: (\w+ for GORSE in stage 1, ){5}and 11 more\.$/);
    expect(changed({ winners: [] })).to.deep.equal(["It named ASH as the winner, and now names nobody."]);
    expect(changed({ winners: ["ash"] })).to.deep.equal(["The winners, the ballots and the transcript are the same."]);
  });
});

describe("the words for a stake, with no word from the oracle", () => {
  for (const [stake, status, sentence] of [
    ["none", "open", "You have no deposit in this game."],
    ["held", "open", "You have deposited 2.50 USDC, and have no seat yet."],
    ["held", "locked", "The table was locked without you, and your 2.50 USDC is waiting to go back to you."],
    ["held", "settled", "The table was locked without you, and your 2.50 USDC is waiting to go back to you."],
    ["held", "cancelled", "The game was cancelled, and your 2.50 USDC is waiting to go back to you."],
    ["seated", "locked", "You have a seat."],
    ["seated", "expired", "The game has expired, and your 2.50 USDC is waiting to go back to you."],
    ["seated", "settled", "You had a seat, and the game is settled."],
  ]) {
    it(`is told for a stake that is ${stake} in a game that is ${status}`, () => {
      const position = { stake, status, buyIn: 2_500_000n, seats: 3, deadline: 0, credit: 0n };
      expect(describeStake(address, position, undefined).sentence).to.equal(sentence);
    });
  }
});

describe("the words for a stake, once its money has left the game", () => {
  const payment = { kind: "refund", wallet: address, amount: 1n, transactionHash: "0xa", isConfirmed: true };
  const position = { stake: "none", status: "locked", buyIn: 1n, seats: 32, credit: 0n, payment };
  const [lock, refund] = [
    { kind: "lock", hash: "0xb" },
    { kind: "refund", hash: "0xa" },
  ];
  const game = { seats: seatsOf(players.slice(1)), payouts: [], transactions: [lock, refund] };
  const words = (changes, told) => describeStake(address, { ...position, ...changes }, told);

  it("says that it was left out only of a refund that came after the lock", () => {
    expect(words({}, game).sentence).to.match(/^You were left out/);
    expect(words({}, { ...game, transactions: [refund, lock] }).sentence).to.match(/^You were refunded/);
    expect(words({}, undefined).sentence).to.match(/^You were refunded/);
  });

  it("is not changed by a credit from another game", () => {
    const spent = { stake: "seated", status: "settled", credit: 5n };
    expect(words({ ...spent, payment: "lost" }, game).sentence).to.match(/^You did not win/);
    const prize = { ...payment, kind: "prize", wasCredited: true };
    const claimed = { ...game, payouts: [{ ...prize, delivered: true }] };
    expect(words({ ...spent, payment: prize }, claimed).sentence).to.match(/has since been paid/);
  });

  it("is never green on the oracle's word alone", () => {
    for (const wasCredited of [true, false]) {
      const told = { ...payment, kind: "prize", wasCredited, isConfirmed: false };
      const { tone, next } = words({ stake: "seated", status: "settled", payment: told }, game);
      expect([tone, next.startsWith("This is the oracle's word.")]).to.deep.equal(["plain", true]);
    }
  });
});

it("a wallet's errors are unwrapped, and lose their URLs", () => {
  const inner = { code: -32000, message: "no route to https://base.example/v2/secret" };
  for (const data of [inner, { originalError: inner }, { cause: inner }])
    expect(explainFailure({ code: -32603, message: "Internal JSON-RPC error.", data })).to.match(
      /no route to \[URL\]$/,
    );
  for (const uncoded of [new Error(inner.message), { message: inner.message }])
    expect(explainFailure(fromPrompt(uncoded))).to.match(/no route to \[URL\]$/);
  expect(explainFailure({ code: -32002, message: "Already pending" })).to.match(/earlier request/);
});

it("a length of time is given in its two largest units", () => {
  const spans = [-5, 59, 61, 3_661, 90_061].map(spanOf);
  expect(spans).to.deep.equal(["0 s", "59 s", "1 min 1 s", "1 h 1 min", "1 d 1 h"]);
});
