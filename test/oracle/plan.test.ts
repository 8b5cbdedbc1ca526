// The sender's decisions, with no chain, no database and no waiting.
import { expect } from "chai";
import { plan } from "../../oracle/sender/plan.ts";
import { callOf, flightOf, GAS, kindsOf, NOW, quotesOf, situation, viewOf } from "../support/situations.ts";

const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const actionOf = (kind, given) => plan(situation(given)).actions.find((action) => action.kind === kind);
const noncesOf = (kind, given) => actionOf(kind, given)?.transactions.map(({ nonce }) => nonce);
const quoted = (given) => actionOf("quote", given)?.calls ?? [];
const committed = (given) => actionOf("commit", given)?.estimates.map(({ call }) => call) ?? [];
const refused = (kind, isReported = true) => ({ refusal: { kind, words: "no" }, isReported });

describe("the sender's plan", () => {
  const due = [callOf(1)];
  const ready = { due, quotes: quotesOf(due) };
  const fresh = { inFlight: [flightOf(5)], sent: {} };
  const stuck = { inFlight: [flightOf(5, { ageMs: 10_000 })], sent: {}, view: viewOf(5) };
  const old = { ...stuck, inFlight: [flightOf(5, { ageMs: 9_999 })] };

  for (const [name, given, expected] of [
    ["with nothing due, asks the chain nothing", {}, []],
    ["with a call due, asks for a quote", { due }, ["quote"]],
    ["brings an old index up to date first", { due, syncedAt: NOW - 1_000 }, ["look"]],
    ["commits to a call that has a quote", ready, ["commit"]],
    ["does so without waiting for the index", { ...ready, syncedAt: 0 }, ["commit"]],
    ["does not go by an old quote", { due, quotes: quotesOf(due, { at: NOW - 1_000 }) }, ["quote"]],
    ["nor by one for other arguments", { due, quotes: quotesOf([{ ...due[0], args: [] }]) }, ["quote"]],
    ["signs one call while it simulates another", { ...ready, due: [...due, callOf(2)] }, ["commit", "quote"]],
    ["lets a key that has failed rest", { ...ready, keyRetryAt: NOW + 1 }, []],
    ["asks that key again once it has rested", { ...ready, keyRetryAt: NOW }, ["commit"]],
    ["tests that key where there is no work to test it with", { keyRetryAt: NOW }, ["testKey"]],
    ["broadcasts what it finds stored at its start", { inFlight: [flightOf(5)], startedAt: NOW + 1 }, ["broadcast"]],
    [
      "does so while the key rests",
      { inFlight: [flightOf(5)], startedAt: NOW + 1, keyRetryAt: NOW + 1 },
      ["broadcast"],
    ],
    ["leaves what another replica has just signed to it", { inFlight: [flightOf(5, { ageMs: 2_999 })] }, []],
    [
      "takes over from a replica that has died",
      { inFlight: [flightOf(5, { ageMs: 4_000 })], lookedAt: 0 },
      ["broadcast", "look"],
    ],
    ["looks as soon as a send is answered", { ...fresh, lookedAt: NOW - 1 }, ["look"]],
    ["then waits a block", { ...fresh, sent: { at: NOW - 200 }, lookedAt: NOW - 199 }, []],
    [
      "and looks again",
      { inFlight: [flightOf(5, { ageMs: 300 })], sent: { at: NOW - 300 }, lookedAt: NOW - 200 },
      ["look"],
    ],
    ["broadcasts again after 3 s", { ...old, sent: { at: NOW - 3_000 } }, ["broadcast"]],
    ["does not while the last send has no answer", { ...old, sent: { at: NOW - 3_000, isAnswered: false } }, []],
    ["waits while it is young", old, []],
    ["raises its fees after 10 s", stuck, ["replace"]],
    ["does not while the chain is halted", { ...stuck, view: viewOf(5, { block: 100 }) }, []],
    ["does not for an operator without ETH", { ...stuck, sent: refused("unfunded") }, []],
    ["does not while the key rests", { ...stuck, keyRetryAt: NOW + 1 }, []],
    ["does after a refusal in words that it does not know", { ...stuck, sent: refused("provider") }, ["replace"]],
    ["reports a refusal while the nonce is unspent", { ...old, sent: refused("provider", false) }, ["report"]],
    [
      "resolves a refused send that was mined",
      { ...fresh, sent: refused("provider", false), view: viewOf(6) },
      ["resolve"],
    ],
    [
      "reports no refusal of one that was behind others then",
      { ...old, sent: { ...refused("full", false), wasFront: false } },
      [],
    ],
    [
      "signs nothing while a refused one is sent again",
      { ...old, sent: { ...refused("full"), isAnswered: false }, ...ready },
      [],
    ],
    [
      "looks before it signs where the count is below its own",
      { due, quotes: quotesOf(due, { noncesSpent: 4 }) },
      ["look"],
    ],
    [
      "signs where that look shows a node that lags",
      { due, quotes: quotesOf(due, { noncesSpent: 4 }), view: viewOf(5) },
      ["commit"],
    ],
    [
      "reopens where it shows a reorg",
      { due, quotes: quotesOf(due, { noncesSpent: 4 }), view: viewOf(4) },
      ["look", "reopen"],
    ],
    [
      "asks for no new quote for 10 s while short of ETH",
      { ...old, due, quotes: quotesOf(due, { balance: 0n, at: NOW - 9_999 }) },
      [],
    ],
    ["signs nothing behind a refused send", { ...old, sent: refused("unfunded"), ...ready }, []],
    ["puts back what a reorg took out before it", { ...fresh, view: viewOf(4) }, ["reopen"]],
    ["takes no view from before an outcome for a reorg", { ...fresh, view: viewOf(4, { block: 90 }) }, []],
    ["fills a gap that it never signed", { ...old, inFlight: [flightOf(7, { ageMs: 3_000 })] }, ["fill"]],
    ["not on the word of a node that may only lag", { ...old, inFlight: [flightOf(7, { ageMs: 2_999 })] }, []],
  ]) {
    it(name, () => expect(kindsOf(plan(situation(given)))).to.deep.equal(expected));
  }

  it("takes the nonce after the last that is stored, or after those that someone else spent", () => {
    const nonceOf = (given) => actionOf("commit", { ...ready, ...given }).nonce;
    const inFlight = [flightOf(5), flightOf(6)];
    const spent = (noncesSpent) => ({ quotes: quotesOf(due, { noncesSpent }) });
    expect([{}, { inFlight }, spent(9), { ...spent(2), view: viewOf(5) }].map(nonceOf)).to.deep.equal([5, 7, 9, 5]);
  });

  it("counts a time that has not come from when it first saw it", () => {
    const { flights } = situation({});
    const ahead = flightOf(5, { ageMs: -60_000 });
    const timesAt = (now) =>
      [flights.inOwnTime(ahead, now)].flatMap((one) => [one.createdAt, one.attempts[0].signedAt]);
    for (const now of [NOW, NOW + 5_000, NOW + 90_000]) expect(timesAt(now)).to.deep.equal([NOW, NOW]);
  });

  it("gives a nonce up for lost only once every look for 5 s has found it spent", () => {
    function isOverdue(...looks) {
      const given = situation(fresh);
      for (const [ms, spent] of looks) given.flights.saw(viewOf(spent, { readAt: NOW + ms }), 5, NOW + ms);
      const { actions } = plan({ ...given, view: given.flights.view });
      return actions.find(({ kind }) => kind === "resolve").overdueBelow > 5;
    }
    expect(isOverdue([0, 6], [5_000, 6])).to.equal(false);
    expect(isOverdue([0, 6], [4_000, 8], [5_001, 9])).to.equal(true);
    expect(isOverdue([0, 6], [4_000, 5], [4_500, 6], [5_001, 6])).to.equal(false);
  });
});

describe("the sender's plan, in a burst", () => {
  const opens = many(100, (i) => callOf(i));
  const relays = many(300, (i) => callOf(i % 50, "deposit", `wallet${i}`));
  const flying = (calls, more) => calls.map((call, i) => flightOf(5 + i, { call, ...more }));
  const settle = callOf(999, "settle");

  it("starts 64 at a time, as far as the window has room", () => {
    expect(quoted({ due: opens })).to.deep.equal(opens.slice(0, 64));
    const inFlight = flying(opens.slice(0, 10));
    expect(quoted({ due: opens, inFlight, sent: {}, window: 16 })).to.deep.equal(opens.slice(10, 16));
    expect(quoted({ due: opens, inFlight, sent: {}, window: 16, view: viewOf(8) })).to.deep.equal(opens.slice(10, 19));
  });

  it("sends a game's steps one at a time, and its deposits after them", () => {
    const [lock, refund, deposit] = ["lock", "refund", "deposit"].map((kind) => callOf(1, kind));
    expect(quoted({ due: [lock, refund, deposit] })).to.deep.equal([lock]);
    expect(quoted({ due: [refund, deposit], inFlight: flying([lock]) })).to.deep.equal([]);
    expect(quoted({ due: [lock], inFlight: flying([deposit]) })).to.deep.equal([lock]);
  });

  it("sends one wallet's deposits together, but none while another is in flight", () => {
    const [first, second] = [1, 2].map((gameId) => callOf(gameId, "deposit", "same"));
    expect(quoted({ due: [first, second] })).to.deep.equal([first, second]);
    expect(quoted({ due: [first, second], inFlight: flying([first]) })).to.deep.equal([]);
  });

  it("simulates one wallet's deposits again together when another joins them", () => {
    const [first, second] = [1, 2].map((gameId) => callOf(gameId, "deposit", "same"));
    expect(quoted({ due: [first, relays[3], second], quotes: quotesOf([first, relays[3]]) })).to.deep.equal([
      first,
      second,
    ]);
  });

  it("signs the deposits that it has quotes for while it simulates those before them", () => {
    const given = { due: relays, quotes: quotesOf(relays.slice(200)) };
    expect([committed(given), quoted(given)]).to.deep.equal([relays.slice(200, 216), relays.slice(0, 16)]);
  });

  it("counts the nonces once a block while deposits wait for room, and fills the room that a count shows", () => {
    const given = (askedAt, { noncesSpent = 0, ageMs = 0, due = relays } = {}) => ({
      due,
      inFlight: flying(relays.slice(0, 12), { ageMs }),
      sent: {},
      window: 16,
      lastCount: { noncesSpent, askedAt },
    });
    const counts = (...args) => actionOf("count", given(...args)) !== undefined;
    expect([counts(NOW - 200), counts(NOW - 199)]).to.deep.equal([true, false]);
    expect([counts(0, { ageMs: 3_000 }), counts(0, { due: [settle] })]).to.deep.equal([false, false]);
    expect(plan(situation(given(NOW - 199))).waitMs).to.equal(1);
    expect(quoted(given(NOW, { noncesSpent: 7 }))).to.deep.equal(relays.slice(12, 14));
  });

  it("keeps a quarter of the window, and the next block, free of relayed deposits", () => {
    const full = { due: [settle, ...relays], sent: {} };
    expect(quoted({ ...full, inFlight: flying(relays.slice(0, 11)), window: 16 })).to.deep.equal([settle, relays[11]]);
    expect(quoted({ ...full, inFlight: flying(relays.slice(0, 80), { gas: 625_000 }) })).to.deep.equal([settle]);
  });

  it("offers no more relayed deposits at once than the provider has taken before, or 16", () => {
    const after = (count, sent, mostTaken) =>
      quoted({ due: relays, inFlight: flying(relays.slice(0, count)), sent, mostTaken }).length;
    const unanswered = { isAnswered: false };
    expect([after(0), after(16, unanswered), after(16, {}, 16)]).to.deep.equal([16, 0, 16]);
    expect([after(0, {}, 40), after(10, unanswered, 40)]).to.deep.equal([40, 30]);
  });

  it("lets no quote carry a deposit past a settlement that came after it", () => {
    const some = relays.slice(0, 3);
    const overtaking = { due: [settle, ...some], quotes: quotesOf(some) };
    expect([quoted(overtaking), committed(overtaking)]).to.deep.equal([[settle], []]);
    expect(committed({ due: [settle, ...some], quotes: quotesOf([settle, some[1]]) })).to.deep.equal([settle, some[1]]);
  });

  it("pledges at most half of the balance, but always sends one", () => {
    // The base fee is 1 wei, so each bids 2 wei for its gas.
    const cost = 2n * BigInt(GAS);
    const count = (balance, inFlight) =>
      committed({ due: opens, inFlight, quotes: quotesOf(opens.slice(0, 64), { balance }) }).length;
    const three = flying(opens.slice(0, 3));
    expect([count(20n * cost), count(20n * cost - 1n), count(0n)]).to.deep.equal([10, 9, 1]);
    expect([count(20n * cost, three), count(7n * cost, three)]).to.deep.equal([7, 0]);
  });

  const waiting = { inFlight: flying(opens.slice(0, 4), { ageMs: 20_000 }), view: viewOf(5) };

  it("sends all again where the front is not mined, and ever more seldom as that lasts", () => {
    expect(noncesOf("broadcast", { ...waiting, sent: { at: NOW - 10_000 } })).to.deep.equal([5, 6, 7, 8]);
    expect(noncesOf("broadcast", { ...waiting, sent: { at: NOW - 9_999 } })).to.deep.equal([5]);
  });

  it("neither sends again nor bids more while others are being mined, unless the bid is under the base fee", () => {
    const moving = { ...waiting, sent: { at: NOW - 20_000 }, progressAt: NOW - 2_999 };
    expect(kindsOf(plan(situation(moving)))).to.deep.equal([]);
    expect(noncesOf("replace", { ...moving, view: viewOf(6, { baseFee: 3 }) })).to.deep.equal([6, 7, 8]);
  });

  it("sends what a full provider refused as others are mined, and no more than the window", () => {
    const given = { ...waiting, sent: { ...refused("full"), at: NOW - 2 }, window: 2, view: viewOf(6) };
    expect(noncesOf("broadcast", { ...given, progressAt: NOW - 1 })).to.deep.equal([6, 7]);
    expect(noncesOf("broadcast", { ...given, progressAt: NOW - 3 })).to.equal(undefined);
  });

  it("sends all again once a front that had to be sent again is mined", () => {
    const given = situation({ ...waiting, sent: { at: NOW - 5_000 }, window: 1 });
    const { flights } = given;
    flights.saw(viewOf(5), 5, NOW - 1_000);
    flights.answered(flights.sending(waiting.inFlight[0], 5, NOW - 500), undefined, 5, NOW - 400);
    flights.saw(viewOf(6), 5, NOW);
    const { transactions } = plan({ ...given, view: flights.view }).actions.find(({ kind }) => kind === "broadcast");
    expect(transactions).to.deep.equal([waiting.inFlight[1]]);
  });

  it("shrinks the window to what a provider has taken, wherever the refusals fall, and doubles it every 10 s", () => {
    function windowsAfter(isRefused) {
      const { flights } = situation({ window: 100 });
      const sends = flying(opens.slice(0, 20)).map((transaction) => flights.sending(transaction, 5, NOW));
      sends.forEach((send, i) => flights.answered(send, isRefused(i) ? { kind: "full" } : undefined, 5, NOW));
      expect(flights.mostTaken).to.equal(sends.filter((_, i) => !isRefused(i)).length);
      return [0, 9, 10, 20, 30].map((seconds) => flights.windowAt(NOW + seconds * 1000));
    }
    expect(windowsAfter((i) => i >= 16)).to.deep.equal([16, 16, 32, 64, 100]);
    expect(windowsAfter((i) => i < 4)).to.deep.equal([16, 16, 32, 64, 100]);
    expect(windowsAfter(() => true)).to.deep.equal([1, 1, 2, 4, 8]);
  });
});
