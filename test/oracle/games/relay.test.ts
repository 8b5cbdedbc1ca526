import { expect } from "chai";
import * as fc from "fast-check";
import { admitRelay, isRepeatRelay, relaysDue } from "../../../oracle/games/relay.ts";
import { address, Contract, hash } from "../../support/model/contract.ts";
import { A, BUY_IN, C, cancel, D, factsOf, GAME, onChain, release, ROSTER } from "../../support/model/facts.ts";
import { holds, pick, steps } from "../../support/model/properties.ts";
import { answerOf } from "../../support/model/refusals.ts";

const NOW = new Contract().now;
const request = (wallet, seconds = 60, signature = "0x01") => ({
  gameId: GAME,
  wallet,
  validBefore: BigInt(NOW + seconds),
  signature,
});
const relay = (state, ...args) => ({ ...request(...args), state });

function relayFacts(game, relays, sentElsewhere = 0) {
  const count = (state) => relays.filter((held) => held.state === state).length;
  const queue = relays.filter(({ state }) => state === "waiting");
  return { game, relays, queue, sentToday: sentElsewhere + count("sent") + count("failed") };
}

/** The relay with running counts, from the table of caps in the docs. */
function startRelay({ perGame, perDay }) {
  const contract = new Contract();
  contract.open(GAME, BUY_IN);
  const relays = [];
  /** Each wallet's latest request, and how far it has come. */
  const latest = new Map();
  let [places, transactions] = [0, 0];

  function answer(wallet) {
    const stage = latest.get(wallet)?.stage;
    if (["waiting", "sent", "mined"].includes(stage)) return "already_deposited";
    const isTiresome = relays.filter((held) => held.wallet === wallet).length === 3;
    if (isTiresome || places >= perGame || transactions >= Math.min(4 * perGame, perDay)) return "relay_cap_reached";
    return stage === "refunded" ? "deposit_refunded" : "taken";
  }

  function take(asked) {
    relays.push({ ...asked, state: "waiting" });
    latest.set(asked.wallet, { stage: "waiting", held: relays.at(-1) });
    [places, transactions] = [places + 1, transactions + 1];
  }

  /** Takes a wallet's request one step on, for better or for worse. */
  function advance(wallet, goesWell) {
    const own = latest.get(wallet);
    const next = { waiting: ["dropped", "sent"], sent: ["failed", "mined"], mined: ["refunded", "refunded"] }[
      own?.stage
    ];
    if (!next) return;
    own.stage = next[Number(goesWell)];
    if (own.stage === "mined") contract.deposit(GAME, wallet);
    else if (own.stage === "refunded") contract.refundFor(GAME, [wallet]);
    else own.held.state = own.stage;
    if (["dropped", "failed", "refunded"].includes(own.stage)) places--;
    if (own.stage === "dropped") transactions--;
  }

  const waiting = () => [...latest].filter(([, { stage }]) => stage === "waiting").map(([wallet]) => wallet);
  return { answer, take, advance, waiting, facts: () => relayFacts(factsOf(contract), relays) };
}

describe("the relay", () => {
  const caps = fc.record({ perGame: fc.integer({ min: 1, max: 3 }), perDay: fc.integer({ min: 1, max: 20 }) });

  holds("answers and sends as a model with running counts does", fc.tuple(caps, steps(100)), ([caps, list]) => {
    const model = startRelay(caps);
    for (const [i, [move, who, luck]] of list.entries()) {
      const wallet = address(pick([1, 2, 3, 4], who));
      const facts = model.facts();
      expect(relaysDue(facts.game, facts.relays).map(({ args }) => args[1])).to.have.members(model.waiting());

      const asked = request(wallet, 60 + i);
      const expected = model.answer(wallet);
      expect(answerOf(() => admitRelay(facts, asked, caps, NOW))).to.equal(expected);
      if (expected === "taken" && move % 2 === 0) model.take(asked);
      else model.advance(wallet, luck % 2 === 0);
    }
  });

  const CAPS = { perGame: 64, perDay: 1_000 };
  const open = (...messages) => factsOf(onChain("open"), messages);
  const bytes = (count) => `0x${"01".repeat(count)}`;
  for (const [name, code, facts, asked] of [
    ["11 seconds left", "taken", relayFacts(open(), []), request(D, 11)],
    ["10 seconds left", "authorization_expired", relayFacts(open(), []), request(D, 10)],
    ["the longest signature", "taken", relayFacts(open(), []), request(D, 60, bytes(2_048))],
    ["one byte more", "relay_too_costly", relayFacts(open(), []), request(D, 60, bytes(2_049))],
    ["a game that is locking", "wrong_status", relayFacts(open(ROSTER), []), request(D)],
    ["a wallet that deposited by itself", "already_deposited", relayFacts(open(), []), request(A)],
    ["a wallet that was released", "deposit_released", relayFacts(open(release(C, hash(5))), []), request(C)],
    ["an authorization that failed before", "relay_failed", relayFacts(open(), [relay("failed", D)]), request(D)],
    ["a new one, after one ran out in the queue", "taken", relayFacts(open(), [relay("waiting", D, 2)]), request(D)],
    ["a day that other games have used up", "relay_cap_reached", relayFacts(open(), [], 1_000), request(D)],
  ]) {
    it(`${name}: ${code}`, () => expect(answerOf(() => admitRelay(facts, asked, CAPS, NOW))).to.equal(code));
  }

  it("spends at most four transactions on each place in a game", () => {
    const afterFailures = (count) => {
      const failed = Array.from({ length: count }, (_, i) => relay("failed", address(200 + i)));
      return answerOf(() => admitRelay(relayFacts(open(), failed), request(D), { ...CAPS, perGame: 2 }, NOW));
    };
    expect([7, 8].map(afterFailures)).to.deep.equal(["taken", "relay_cap_reached"]);
  });

  it("sends only what can still be mined in time, into a game that is open", () => {
    const causes = (game, seconds) => relaysDue(game, [relay("waiting", D, seconds)]).map(({ cause }) => cause);
    expect(causes(open(), 3)).to.deep.equal([`deposit:${D}:${NOW + 3}`]);
    expect([causes(open(), 2), causes(open(cancel()), 60)]).to.deep.equal([[], []]);
  });

  it("does not send an authorization that would undo a refund", () => {
    const refunded = factsOf(onChain("open", (contract) => contract.refundFor(GAME, [C])));
    expect(relaysDue(refunded, [relay("waiting", C)])).to.deep.equal([]);
  });

  for (const [name, isRepeat, held, asked] of [
    ["is queued", true, relay("waiting", D), request(D)],
    ["has had its effect", true, relay("sent", A), request(A)],
    ["failed", false, relay("failed", D), request(D)],
    ["has another signature", false, relay("waiting", D), request(D, 60, "0x02")],
  ]) {
    it(`a request that ${name} is ${isRepeat ? "a" : "no"} repeat`, () => {
      expect(isRepeatRelay(relayFacts(open(), [held]), asked)).to.equal(isRepeat);
    });
  }
});
