// The table kit's decisions, with no oracle and no clock.
import { expect } from "chai";
import { getAddress, id, ZeroAddress } from "ethers";
import * as fc from "fast-check";
import { z } from "zod";
import { messageSchemas } from "../../oracle/protocol/messages.ts";
import { addClaim, MOST_UNPAID, noteAnswer, noteTold, removeEntrant } from "../../oracle/table/commands.ts";
import { advance, dropRoster, nextAnnouncement, nextStep, UNHEARD_MS } from "../../oracle/table/course.ts";
import { catchUp } from "../../oracle/table/downtime.ts";
import { hostsWanted, nextDueAt, walletsToCheck } from "../../oracle/table/filling.ts";
import { newState, stateSchema } from "../../oracle/table/state.ts";
import { termsOf } from "../../oracle/table/terms.ts";
import { holds } from "../support/model/properties.ts";

const MINUTE = 60_000;
const walletOf = (name) => getAddress(id(name).slice(0, 42));
const hostOf = (name) => ({ name, player: { wallet: walletOf(name) } });

/** One table, and as much of a game as its decisions go by. A player's handle and wallet follow from their name. */
function newTable(options) {
  const terms = termsOf({ gameId: 1n, buyIn: 1n, rules: "test", seats: 3, openMs: 60 * MINUTE, ...options });
  const game = { status: "open", pot: 0n, deposits: [], seats: [], proposal: null, payouts: [] };
  const depositOf = (name) => game.deposits.find(({ wallet }) => wallet === walletOf(name));
  let deposits = 0;
  const table = {
    terms,
    game,
    now: 0,
    state: newState(terms, 0),
    heard: [],
    story: () => table.heard.slice(1).map(({ type, name, reason }) => [type, name, reason].filter(Boolean).join(" ")),
    names: () => table.state.roster?.map(({ name }) => name),
    step: () => nextStep(table.state, terms, game, () => false),
    hosts: () => hostsWanted(table.state, terms, game).map(({ name }) => name),

    pay(name) {
      if (depositOf(name)?.status === "held") return;
      game.deposits = game.deposits.filter((deposit) => deposit !== depositOf(name));
      game.deposits.push({ wallet: walletOf(name), status: "held", transactionHash: id(String(++deposits)) });
    },
    withdraw: (name) => Object.assign(depositOf(name) ?? {}, { status: "refunded" }),
    claim(handle, { name = handle, wallet = handle, isProven = true } = {}) {
      addClaim(table.state, terms, { handle, name, wallet: walletOf(wallet), isProven }, table.now, game);
    },
    join(...names) {
      for (const name of names) [table.pay(name), table.claim(name)];
      table.look();
    },
    answer: (name) => noteAnswer(table.state, terms, name, table.now),

    /** Lets time pass, takes one look, hears every event, and saves and reads the state. */
    look(ms = 0) {
      table.now += ms;
      const verdictOf = (wallet) => {
        const held = game.deposits.filter((deposit) => deposit.wallet === wallet && deposit.status === "held");
        return [wallet, { ok: held.length > 0, deposits: held, detail: "No deposit." }];
      };
      const verdicts = new Map(walletsToCheck(table.state, terms, game, table.now).map(verdictOf));
      advance(table.state, terms, { game, verdicts, now: table.now });
      while (table.state.outbox.length > 0 && !table.isDeaf) {
        table.heard.push(table.state.outbox[0]);
        noteTold(table.state, table.state.told + 1, table.now);
      }
      table.state = stateSchema.parse(JSON.parse(JSON.stringify(z.encode(stateSchema, table.state))));
    },
    lock() {
      const seats = table.state.roster;
      Object.assign(game, { status: "locked", seats, pot: BigInt(seats.length) });
      table.look();
    },
  };
  table.look();
  return table;
}

describe("a table", () => {
  it("keeps a place for a deposit on its way, seats in the order of the claims, and tells the extra at the lock", () => {
    const table = newTable();
    table.claim("ASH");
    table.join("BIRCH", "CEDAR", "ELM");
    expect([table.story(), table.step()]).to.deep.equal([["seated BIRCH", "seated CEDAR"], undefined]);
    table.pay("ASH");
    table.look(MINUTE - 1);
    expect(table.names()).to.deep.equal(["ASH", "BIRCH", "CEDAR"]);
    table.lock();
    expect(table.story().slice(2)).to.deep.equal(["seated ASH", "turned_away ELM table_full", "locked"]);
  });

  it("gives the place to the next once that deposit is overdue", () => {
    const table = newTable();
    table.claim("ASH");
    table.join("BIRCH", "CEDAR", "ELM");
    expect(nextDueAt(table.state, table.terms, table.now)).to.equal(MINUTE);
    table.look(MINUTE);
    expect(table.story().slice(2)).to.deep.equal(["turned_away ASH no_deposit", "seated ELM"]);
  });

  it("gives a wallet's owner the place of a claim with no proof, and keeps the deposit", () => {
    const table = newTable();
    table.pay("ASH");
    table.claim("thief", { wallet: "ASH", isProven: false });
    table.join("BIRCH");
    table.claim("rival", { wallet: "ASH", isProven: false });
    table.claim("ASH");
    table.claim("twin", { wallet: "ASH" });
    table.join("CEDAR");
    const refused = ["rival", "thief", "twin"].map((name) => `turned_away ${name} wallet_taken`);
    expect(table.story().slice(2, 5)).to.deep.equal(refused);
    expect([table.names(), table.state.releases]).to.deep.equal([["ASH", "BIRCH", "CEDAR"], []]);
  });

  it("reads a table of version 1, in which every claim had a proof", () => {
    const table = newTable();
    table.join("ASH");
    const stored = { ...z.encode(stateSchema, table.state), version: 1 };
    delete stored.entrants[0].isProven;
    expect(stateSchema.parse(stored).entrants).to.deep.equal(table.state.entrants);
  });

  it("seats a wallet and a handle once, and numbers a name that is taken", () => {
    const table = newTable({ seats: 6, house: ["JOHN2", hostOf("OAK")] });
    table.join("John");
    table.claim("John");
    table.claim("twin", { wallet: "John" });
    table.claim("John", { wallet: "other" });
    table.claim("thief", { wallet: "OAK" });
    table.claim("second", { name: "JOHN", wallet: "mistyped" });
    table.claim("second", { name: "JOHN" });
    table.pay("second");
    table.look();
    expect(table.story()).to.deep.equal([
      "seated John",
      "turned_away twin wallet_taken",
      "turned_away John handle_taken",
      "turned_away thief wallet_taken",
      "seated JOHN3",
    ]);
    expect(table.state.releases).to.deep.equal([]);
  });

  it("releases the silent, and does not seat them again on the deposit that is going back", () => {
    const table = newTable({ answerMs: 15 * MINUTE, joinWindowMs: 30 * MINUTE });
    table.join("ASH", "BIRCH");
    table.look(10 * MINUTE);
    expect([table.answer("ASH"), table.answer("ASH"), table.answer("CEDAR")]).to.deep.equal([true, true, false]);
    expect(table.state.closesAt).to.equal(40 * MINUTE);
    table.look(5 * MINUTE);
    expect(table.step()).to.containSubset({ kind: "release", message: { wallet: walletOf("BIRCH") } });
    expect(table.answer("BIRCH")).to.equal(false);
    table.claim("BIRCH");
    table.look(MINUTE);
    expect(table.story().slice(2)).to.deep.equal([
      "seated ASH",
      "turned_away BIRCH silent",
      "turned_away BIRCH no_deposit",
    ]);
    table.withdraw("BIRCH");
    table.look();
    expect(table.step()).to.equal(undefined);
  });

  it("tops up with hosts and then bots, and a player goes before either", () => {
    const table = newTable({ seats: 4, house: ["ELM", hostOf("OAK"), hostOf("YEW")], topUpMs: 10 * MINUTE });
    table.look(51 * MINUTE);
    expect(table.hosts(), "a host opens no table").to.deep.equal([]);
    table.join("ASH");
    for (const host of table.hosts()) table.pay(host);
    table.join("BIRCH", "CEDAR");
    expect(table.names()).to.equal(undefined);
    table.look(9 * MINUTE);
    expect(table.names()).to.deep.equal(["ASH", "BIRCH", "CEDAR", "OAK"]);
  });

  it("gives a host its time, though it is wanted only once a late claim has lapsed", () => {
    const table = newTable({ house: [hostOf("OAK"), hostOf("YEW")], topUpMs: 5 * MINUTE });
    table.join("ASH");
    table.claim("nobody");
    table.state.entrants[1].claimedAt = 59.5 * MINUTE;
    table.look(55 * MINUTE);
    table.pay(...table.hosts());
    table.look(6 * MINUTE);
    expect([table.hosts(), table.step()]).to.deep.equal([["YEW"], undefined]);
    table.look(MINUTE);
    expect(table.step()).to.containSubset({ kind: "cancel", message: { reason: "The table did not fill." } });
  });

  it("has one who stands by take the seat of one who withdraws during the lock, even past the deadline", () => {
    const table = newTable({ seats: 2 });
    table.join("ASH", "BIRCH", "CEDAR");
    table.withdraw("BIRCH");
    expect(removeEntrant(table.state, "ASH", "silent"), "too late").to.equal(false);
    dropRoster(table.state, 1, [walletOf("BIRCH")]);
    table.look(61 * MINUTE);
    expect(table.step().message).to.include({ revision: 2 });
    expect(table.names()).to.deep.equal(["ASH", "CEDAR"]);
  });

  it("keeps a seat whose deposit a reorg has hidden behind an earlier one", () => {
    const table = newTable();
    table.pay("ASH");
    const earlier = { ...table.withdraw("ASH") };
    table.join("ASH");
    table.game.deposits = [earlier];
    table.look();
    expect(table.story()).to.deep.equal(["seated ASH"]);
  });

  it("does not say locked where a cancel has lost to the lock, and sends a result with no winners", () => {
    const table = newTable({ seats: 1 });
    table.join("ASH");
    table.state.cancelReason = "Rain.";
    table.lock();
    expect(table.story()).to.deep.equal(["seated ASH"]);
    expect(table.step().message).to.deep.include({ revision: 1, winners: [] });
  });

  it("locks nothing for a referee that cannot hear its events, and in the end gives the deposits back", () => {
    const table = newTable({ seats: 1 });
    table.isDeaf = true;
    table.join("ASH");
    table.look(UNHEARD_MS - 1);
    expect(table.step()).to.equal(undefined);
    table.look(1);
    expect(table.step()).to.containSubset({ kind: "cancel" });
  });

  it("moves its deadlines by the referee's downtime, once, and back with a clock that is set back", () => {
    const table = newTable({ answerMs: 15 * MINUTE, joinWindowMs: 30 * MINUTE });
    const deadlines = () => [table.state.closesAt, nextDueAt(table.state, table.terms, table.now)];
    table.join("ASH", "BIRCH");
    table.answer("ASH");
    const askedAt = (table.now = 10 * MINUTE);
    table.now += 120 * MINUTE;
    for (let looks = 0; looks < 2; looks++) catchUp(table.state, table.terms, 120 * MINUTE, table.now);
    advance(table.state, table.terms, { game: table.game, verdicts: new Map(), now: askedAt });
    expect(deadlines(), "even where the oracle was asked before it").to.deep.equal([150 * MINUTE, 135 * MINUTE]);

    table.now = 0;
    catchUp(table.state, table.terms, 120 * MINUTE, table.now);
    expect(deadlines()).to.deep.equal([30 * MINUTE, 15 * MINUTE]);
  });

  it("lets a paying player in through a flood of claims", () => {
    const table = newTable();
    for (let i = 0; i <= MOST_UNPAID; i++) table.claim(`free ${i}`);
    table.join("ASH");
    expect(table.story()).to.deep.equal([`turned_away free ${MOST_UNPAID} no_deposit`]);
    table.look(MINUTE);
    expect(table.story().at(-1)).to.equal("seated ASH");
  });

  it("announces its seats and its deadline, and only what has changed", () => {
    const table = newTable({ announcement: { title: "T" }, joinWindowMs: MINUTE });
    const publish = () => {
      const next = nextAnnouncement(table.state, table.terms, table.game);
      table.game.announcement = next ?? table.game.announcement;
      return next && [next.revision, next.seatsTaken, next.seatsFree, next.deadline];
    };
    expect([publish(), publish()]).to.deep.equal([[1, 0, 3, 3600], undefined]);
    table.join("ASH");
    expect(publish()).to.deep.equal([2, 1, 2, 60]);
    table.join("BIRCH", "CEDAR");
    expect(publish()).to.deep.equal([3, 3, 0, 0]);
  });

  it("refuses terms that could not be locked", () => {
    for (const [change, words] of [
      [{ seats: 33 }, /^seats/],
      [{ minSeats: 4 }, /^minSeats/],
      [{ buyIn: 1 }, /bigints/],
      [{ house: ["Elm", "ELM"] }, /different names/],
      [{ house: [hostOf("A"), { ...hostOf("A"), name: "B" }] }, /different wallets/],
      [{ openMs: Date.now() }, /^openMs/],
      [{ announcement: { title: "T", joinUrl: "ftp://x" } }, /^joinUrl/],
    ])
      expect(() => newTable(change)).to.throw(words);
  });

  const NAMES = ["ASH", "ash", "BIRCH", "CEDAR", "FIR", "OAK"];
  const name = fc.constantFrom(...NAMES);
  const moves = fc.array(
    fc.tuple(fc.constantFrom("join", "join", "claim", "pay", "withdraw", "answer", "silent", "wait"), name, name),
    { maxLength: 40, size: "max" },
  );
  const options = fc.record({
    seats: fc.integer({ min: 1, max: 5 }),
    minSeats: fc.constant(1),
    answerMs: fc.constantFrom(undefined, 2 * MINUTE),
    topUpMs: fc.constantFrom(undefined, 0),
    house: fc.constantFrom([], ["FIR"], [hostOf("OAK"), "FIR"]),
  });

  holds(
    "ends with a Roster that the oracle takes, or a cancel, whatever its players do",
    fc.tuple(options, moves),
    ([options, moves]) => {
      const table = newTable(options);
      const isHeld = (wallet) => table.game.deposits.some((one) => one.wallet === wallet && one.status === "held");
      function settle(ms) {
        table.look(ms);
        const gone = table.state.roster?.filter(({ wallet }) => wallet !== ZeroAddress && !isHeld(wallet)) ?? [];
        if (gone.length > 0)
          dropRoster(
            table.state,
            table.state.revision,
            gone.map(({ wallet }) => wallet),
          );
      }
      for (const [move, first, second] of moves) {
        if (move === "claim") table.claim(first, { wallet: second });
        else if (move === "silent") removeEntrant(table.state, first, "silent");
        else if (move !== "wait") table[move](first);
        settle(move === "wait" ? MINUTE : 0);
      }
      for (let looks = 0; looks < 12; looks++) settle(60 * MINUTE);

      const { roster, revision, cancelReason, entrants } = table.state;
      expect(Boolean(roster)).to.not.equal(cancelReason !== null);
      if (!roster) return;
      messageSchemas.Roster.parse({ gameId: "1", revision, seats: roster });
      expect(roster.length).to.be.at.most(options.seats);
      const players = roster.filter(({ kind }) => kind === "player").map(({ wallet }) => wallet);
      expect(players).to.deep.equal(entrants.slice(0, players.length).map(({ wallet }) => wallet));
      expect(table.state.releases.filter(({ wallet }) => players.includes(wallet) && !isHeld(wallet))).to.deep.equal(
        [],
      );
    },
  );
});
