// Every pair of a game's status and a status waited for, against a server that shows a game at a standstill.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect } from "chai";
import { ZeroAddress, ZeroHash } from "ethers";
import { createOracleClient } from "../../oracle/client/index.ts";
import { GAME_STATUSES } from "../../oracle/protocol/documents.ts";
import { ROOT } from "../support/files.ts";

const receipt = JSON.parse(readFileSync(join(ROOT, "test/fixtures/receipt-v1.json"), "utf8"));
const proposal = {
  resultHash: ZeroHash,
  revision: "1",
  outcome: "void",
  payouts: [],
  fee: "0",
  warnings: [],
  turnout: null,
  ballots: null,
  ballotBox: null,
  rejection: null,
  result: receipt.messages.find(({ type }) => type === "Result"),
  typedData: {
    domain: { name: "IslandEscrow", version: "1", chainId: 1, verifyingContract: ZeroAddress },
    types: {},
    primaryType: "Void",
    message: {},
  },
};
const BLANK = { referee: ZeroAddress, buyIn: "1", deadline: "1", pot: "0", proposal: null, problem: null };
const UNSAID = { waitingSince: null, cancellation: null, announcement: null, commitment: null };
const LISTS = { deposits: [], seats: [], payouts: [], transactions: [] };

/** By game id: what each look shows in turn. The last stays. */
const stories = [];
const server = createServer((request, response) => {
  // It has no stream, as behind a proxy that passes none on.
  if (request.url.startsWith("/v1/events")) return response.writeHead(404).end();
  const [, , , gameId, part] = request.url.split("/");
  const story = stories[gameId];
  if (part === "receipt") return response.end(JSON.stringify(receipt));
  response.end(
    JSON.stringify({ gameId, ...BLANK, ...UNSAID, ...LISTS, ...(story.length > 1 ? story.shift() : story[0]) }),
  );
});
await once(server.listen(0, "127.0.0.1"), "listening");
after(() => server.close());
const oracle = createOracleClient({ url: `http://127.0.0.1:${server.address().port}` });

const wait = (story, wanted) => oracle.waitFor(BigInt(stories.push(story) - 1), wanted, { timeoutMs: Infinity });

/** The second look would show the status, so only a wait that gives up at the first throws. */
const keepsWaiting = (game, wanted) =>
  wait([game, { status: wanted }], wanted).then(
    () => true,
    (error) => {
      expect([error.name, error.game?.status], error.message).to.deep.equal(["WaitError", game.status]);
      return false;
    },
  );

const BEFORE_PLAY = ["opening", "open", "locking"];
const BEFORE_RESULT = [...BEFORE_PLAY, "locked"];
const allBut = (status) => GAME_STATUSES.filter((other) => other !== status);

for (const [name, game, hopeless] of [
  ["opening", {}, []],
  ["open", {}, ["opening"]],
  ["locking", {}, ["opening"]],
  ["locked", { pot: "2" }, BEFORE_PLAY],
  ["awaiting_approval", { pot: "2", proposal }, BEFORE_RESULT],
  ["rejected", { pot: "2", proposal }, BEFORE_RESULT],
  ["settling", { pot: "2", proposal }, BEFORE_RESULT],
  ["cancelling before the lock", {}, ["opening"]],
  ["cancelling after the lock", { pot: "2" }, BEFORE_PLAY],
  ["cancelling after the result", { pot: "2", proposal }, BEFORE_RESULT],
  ["settled", {}, allBut("settled")],
  ["cancelled", {}, allBut("cancelled")],
  ["expired", {}, allBut("expired")],
]) {
  it(`a game that is ${name} ends the waits for ${hopeless.join(", ") || "nothing"}`, async () => {
    const [status] = name.split(" ");
    const waiting = await Promise.all(GAME_STATUSES.map((wanted) => keepsWaiting({ ...game, status }, wanted)));
    expect(GAME_STATUSES.filter((_, i) => !waiting[i])).to.deep.equal(hopeless);
  });
}

it("a wait for several statuses lasts while any can come", async () => {
  expect((await wait([{ status: "locked" }, { status: "settled" }], ["open", "settled"])).status).to.equal("settled");
  await expect(wait([{ status: "locked" }], ["open", "locking"])).to.be.rejectedWith(/is locked, not open or locking/);
});

it("a wait outlasts a Void that lingers until a rotation takes it back", async () => {
  const story = [...Array(10).fill({ status: "cancelling", pot: "2", proposal }), { status: "settled" }];
  expect((await wait(story, "settled")).status).to.equal("settled");
});
