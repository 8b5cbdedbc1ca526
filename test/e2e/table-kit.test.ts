// The table kit against a real oracle. test/drills/tables.test.ts kills it at random.
import { join } from "node:path";
import { expect } from "chai";
import { openTable, unfinishedTables } from "../../oracle/table/index.ts";
import { approver, otherReferee, players, startChain, USDC } from "../support/chain.ts";
import { accountOf, approve, approverOf, playerOf, refereeOf } from "../support/clients.ts";
import { embedWithKey } from "../support/embedded.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { sign } from "../support/messages.ts";
import { newGameId } from "../support/oracle.ts";
import { until } from "../support/wait.ts";

const chain = await startChain();
let oracle = await embedWithKey(chain, { relay: {} });
after(() => oracle.stop().then(chain.stop));
const [referee, person] = [refereeOf(chain, oracle, { patienceMs: 0 }), await approverOf(chain, oracle)];
const [ash, birch, cedar, oak] = players;

async function open(changes) {
  const database = join(tempFolder(), "tables.sqlite");
  const options = { referee, gameId: newGameId(), buyIn: USDC, rules: "test", seats: 2, database, ...changes };
  const [heard, errors] = [[], []];
  const table = await openTable({
    onEvent: (event) => heard.push(event),
    onError: (error) => errors.push(error),
    ...options,
  });
  afterTest(table.stop);
  async function claim(wallet, name) {
    const proof = { gameId: table.gameId, handle: `${name}@example.com` };
    const signature = await sign(wallet, chain.domain, "Join", proof);
    await table.claim({ handle: proof.handle, name, wallet: wallet.address.toLowerCase(), signature });
  }
  const enter = (wallet, name) => chain.deposit(wallet, table.gameId).then(() => claim(wallet, name));
  const hears = (type) =>
    until(
      () => heard.find((event) => event.type === type),
      () => `${type}, with ${errors}`,
    );
  return { ...table, options, heard, errors, claim, claimAsGiven: table.claim, enter, hears };
}

it("a table is filled, topped up, rejected, revised and paid, and announces each step", async () => {
  const house = [{ name: "OAK", player: await playerOf(chain, oak) }, "ELM"];
  const table = await open({ seats: 4, house, announcement: { title: "Night owls" } });
  const { gameId } = table;
  await table.claim(ash, "ASH");
  await chain.deposit(ash, gameId);
  await table.enter(birch, "BIRCH");
  await table.claim(cedar, "x".repeat(65));
  await oracle.reach(gameId, ({ announcement }) => announcement?.seatsFree === "2");
  await expect(table.result({ winners: ["ASH"] })).to.be.rejectedWith(/is not locked/);

  await table.topUp();
  await table.close();
  const seats = await table.locked();
  expect(seats.map(({ name, kind }) => `${name} ${kind}`)).to.deep.equal([
    "ASH player",
    "BIRCH player",
    "OAK host",
    "ELM house",
  ]);
  await table.announce({ deadline: 2_000_000_000, deadlineLabel: "Round 1 closes." });
  await oracle.reach(gameId, ({ announcement }) => announcement.deadlineLabel === "Round 1 closes.");

  await expect(table.result({ winners: ["NOBODY"] })).to.be.rejectedLike({ code: "invalid_message" });
  const first = await table.result({ winners: ["BIRCH"] });
  expect(await table.result({ winners: ["BIRCH"] })).to.equal(first);
  await oracle.accept(approver, "Rejection", { gameId, resultHash: first, reason: "ASH won." });
  expect(await table.hears("rejected")).to.include({ resultHash: first, reason: "ASH won." });
  const outcome = { winners: ["ASH"], transcriptUri: "https://example.com/1.txt" };
  const second = await table.result(outcome);
  await approve(person, gameId);
  await table.ended();

  const { announcement, transactions, proposal } = await oracle.reach(
    gameId,
    (game) => game.announcement.deadline === "0",
  );
  expect([proposal.resultHash, announcement.transcriptUrl]).to.deep.equal([second, outcome.transcriptUri]);
  expect(table.heard.map(({ id }) => id)).to.deep.equal([1, 2, 3, 4, 5, 6, 7]);
  expect(await table.hears("turned_away")).to.include({ detail: "The name must be at most 64 characters." });
  expect(table.heard.at(-1)).to.deep.include({
    transactionHash: transactions.find(({ kind }) => kind === "settle").hash,
    prizes: [{ name: "ASH", wallet: ash.address, amount: 2_700_000n, delivered: true }],
  });
  await expect(table.result({ winners: ["BIRCH"] })).to.be.rejectedWith(/is settled, and not on this result/);
  expect(await table.result(outcome)).to.equal(second);
  expect(table.errors).to.deep.equal([]);
});

it("a table is taken up where it was left, with the event that was not dealt with", async () => {
  const first = await open({ onEvent: ({ type }) => (type === "seated" ? new Promise(() => {}) : undefined) });
  const { gameId, database } = first.options;
  await first.enter(ash, "ASH");
  await until(async () => (await oracle.verdict(ash, `?gameId=${gameId}`)).ok);
  const waiting = first.locked();
  first.stop();
  await expect(waiting).to.be.rejectedWith(/is stopped/);
  expect(unfinishedTables(referee.deployment, database)).to.deep.equal([gameId]);
  await expect(open({ gameId, database, seats: 3 })).to.be.rejectedWith(/has a table of 2 seats/);

  const second = await open({ gameId, database });
  await second.claim(ash, "ASH");
  expect(await second.hears("seated")).to.include({ id: 2, name: "ASH" });
  await second.close();
  expect(await second.locked()).to.equal(undefined);
  expect(second.heard.filter(({ id }) => id > 2)).to.deep.equal([
    { id: 3, type: "cancelled", reason: "The table did not fill." },
  ]);
  expect(unfinishedTables(referee.deployment, database)).to.deep.equal([]);
  await oracle.reach(gameId, ({ payouts }) => payouts.length === 1);
});

it("a game that the oracle will not open is an error, and its terms can be put right", async () => {
  const table = await open({ buyIn: 1n }).catch((error) => error);
  expect(table).to.include({ code: "invalid_message" });
  const { gameId } = await oracle.openGame([]);
  const database = join(tempFolder(), "tables.sqlite");
  await expect(open({ gameId, database, buyIn: 2n * USDC })).to.be.rejectedLike({ code: "conflict" });
  const other = refereeOf(chain, oracle, { account: accountOf(otherReferee) });
  await expect(open({ gameId, database, referee: other })).to.be.rejectedLike({ code: "wrong_referee" });
  await (await open({ gameId, database })).hears("opened");
});

it("a table sits out an oracle that goes away, and tells one that comes back empty all that it has lost", async () => {
  const table = await open({ announcement: { title: "Night owls" } });
  await table.enter(ash, "ASH");
  await table.enter(birch, "BIRCH");
  await table.locked();

  await oracle.stop();
  const reporting = table.result({ winners: ["BIRCH"] });
  await until(() => table.errors.length > 0);
  oracle = await embedWithKey(chain, { port: Number(new URL(oracle.url).port) });
  const resultHash = await reporting;
  const game = await oracle.reach(table.gameId, ({ announcement }) => announcement);
  expect([game.proposal.resultHash, game.seats.length]).to.deep.equal([resultHash, 2]);
  await approve(person, table.gameId);
  expect((await table.hears("paid")).prizes[0].name).to.equal("BIRCH");
});

it("a table whose onEvent throws is locked only once that is cured", async () => {
  let isBroken = true;
  const onEvent = () => isBroken && Promise.reject(new Error("The disk is full."));
  const table = await open({ seats: 1, onEvent });
  await table.enter(ash, "ASH");
  await until(() => !table.standing().isFilling);
  const tries = table.errors.length;
  await until(() => table.errors.length > tries + 1);
  expect((await referee.game(table.gameId)).status).to.equal("open");
  isBroken = false;
  expect(await table.locked()).to.have.length(1);
});

it("a last announcement that fails is sent again, even by the next process", async () => {
  let isAway = false;
  const announce = (message) => (isAway ? Promise.reject(new Error("away")) : referee.announce(message));
  const first = await open({ referee: { ...referee, announce }, announcement: { title: "Night owls" } });
  const { gameId, database, announcement } = first.options;
  await oracle.reach(gameId, (game) => game.announcement?.seatsFree === "2");
  isAway = true;
  await first.cancel("Rain.");
  await first.hears("cancelled");
  await until(() => first.errors.length > 0);
  first.stop();

  expect(unfinishedTables(referee.deployment, database)).to.deep.equal([gameId]);
  await (await open({ gameId, database, announcement })).ended();
  expect((await referee.game(gameId)).announcement).to.include({ deadline: 0, seatsFree: 0 });
});

it("a claim with no proof is taken only where the terms allow it", async () => {
  const [strict, lenient] = [await open(), await open({ joinProof: "optional" })];
  const claim = { handle: "ash@example.com", name: "ASH", wallet: ash.address };
  for (const table of [strict, lenient]) await chain.deposit(ash, table.gameId);
  for (const table of [strict, lenient]) await table.claimAsGiven(claim);
  expect(await strict.hears("turned_away")).to.include({ reason: "bad_claim" });
  await lenient.hears("seated");
  expect(lenient.standing().entrants).to.deep.equal([{ ...claim, stage: "seated" }]);
});
