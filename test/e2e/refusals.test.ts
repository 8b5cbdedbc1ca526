import { expect } from "chai";
import { id, ZeroAddress } from "ethers";
import { approver, operator, otherReferee, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { embedWithKey } from "../support/embedded.ts";
import { BOT, pathOf, resultOf, seatsOf, sign, toJson } from "../support/messages.ts";
import { assertProblem, newGameId } from "../support/oracle.ts";

const chain = await startChain();
const oracle = await embedWithKey(chain);
after(() => oracle.stop().then(chain.stop));

const open = await oracle.openGame();
const proposed = await oracle.proposedGame();
await oracle.accept(referee, "Result", { ...proposed.result, revision: 3 });

const roster = (changes) => ({ gameId: open.gameId, revision: 1, seats: open.seats, ...changes });
const result = (changes) => ({ ...proposed.result, revision: 4, ...changes });
const state = async () => ({ games: (await oracle.get("/v1/games")).body, nonce: await chain.operatorNonce() });

/** A test after which every game, and the operator's nonce, is as it was. */
const changesNothing = (name, test) =>
  it(name, async () => {
    const before = await state();
    await test();
    expect(await state()).to.deep.equal(before);
  });

describe("a repeat", () => {
  changesNothing("is answered 200 with the game, even after a higher revision", async () => {
    const { gameId, seats } = proposed;
    const sent = { Open: { gameId, buyIn: USDC }, Roster: { gameId, revision: 1, seats }, Result: proposed.result };
    for (const [type, message] of Object.entries(sent)) {
      const { status, body } = await oracle.send(referee, type, message);
      expect([status, body.proposal.revision]).to.deep.equal([200, "3"]);
    }
  });

  it("that races its original is stored once", async () => {
    const message = { gameId: newGameId(), buyIn: USDC };
    const answers = await Promise.all([1, 2, 3, 4].map(() => oracle.send(referee, "Open", message)));
    expect(answers.map(({ status }) => status).sort()).to.deep.equal([200, 200, 200, 202]);
    await oracle.reach(message.gameId, "open");
  });
});

describe("a message that does not fit the game", () => {
  changesNothing("conflicts with an earlier one", async () => {
    assertProblem(
      await oracle.send(referee, "Open", { gameId: open.gameId, buyIn: 2n * USDC }),
      409,
      "conflict",
      /1\.00 USDC/,
    );
    assertProblem(
      await oracle.send(referee, "Roster", { gameId: proposed.gameId, revision: 1, seats: [...proposed.seats, BOT] }),
      409,
      "conflict",
    );
    for (const revision of [2, 3])
      assertProblem(
        await oracle.send(referee, "Result", result({ revision, winners: ["BIRCH"] })),
        409,
        "conflict",
        /4 or more/,
      );
    const release = { gameId: open.gameId, wallet: players[0].address, depositTransaction: id("another") };
    assertProblem(
      await oracle.send(referee, "Release", release),
      409,
      "conflict",
      new RegExp(open.depositTransactions[0]),
    );
  });

  changesNothing("comes in the wrong status", async () => {
    const { gameId, seats, depositTransactions } = proposed;
    assertProblem(
      await oracle.send(referee, "Result", resultOf(open.gameId, open.seats)),
      409,
      "wrong_status",
      /is open/,
    );
    assertProblem(
      await oracle.send(approver, "Settlement", { ...proposed.settlement, gameId: open.gameId }),
      409,
      "wrong_status",
    );
    assertProblem(await oracle.send(referee, "Cancel", { gameId, reason: "too late" }), 409, "wrong_status");
    assertProblem(await oracle.send(referee, "Roster", { gameId, revision: 2, seats }), 409, "wrong_status");
    assertProblem(
      await oracle.send(referee, "Release", {
        gameId,
        wallet: seats[0].wallet,
        depositTransaction: depositTransactions[0],
      }),
      409,
      "wrong_status",
    );
  });

  changesNothing("seats or releases someone who has not deposited", async () => {
    const { wallets } = assertProblem(
      await oracle.send(referee, "Roster", roster({ seats: seatsOf(players.slice(0, 5)) })),
      409,
      "not_a_depositor",
    );
    expect(wallets).to.deep.equal([players[3].address, players[4].address]);
    const release = { gameId: open.gameId, wallet: stranger.address, depositTransaction: id("none") };
    assertProblem(await oracle.send(referee, "Release", release), 409, "not_a_depositor");
  });

  changesNothing("has other seats than the game was locked with", async () => {
    const [a, b, c] = proposed.seats;
    const swapped = [{ ...a, wallet: b.wallet }, { ...b, wallet: a.wallet }, c];
    for (const seats of [
      [a, b],
      [a, b, c, BOT],
      swapped,
      [a, b, { ...c, kind: "host" }],
      seatsOf(players.slice(0, 4)),
    ]) {
      assertProblem(await oracle.send(referee, "Result", result({ seats })), 409, "roster_mismatch");
    }
  });

  changesNothing("names a game that nobody opened", async () => {
    assertProblem(await oracle.send(referee, "Roster", roster({ gameId: 999n })), 404, "unknown_game");
    assertProblem(await oracle.get("/v1/games/999"), 404, "unknown_game");
    assertProblem(await oracle.get("/v2/games"), 404, "not_found");
  });
});

describe("a signature", () => {
  changesNothing("by another game's referee gets 403", async () => {
    const { gameId } = open;
    const messages = {
      Open: { gameId, buyIn: USDC },
      Roster: roster(),
      Cancel: { gameId, reason: "" },
      Result: result(),
    };
    for (const [type, message] of Object.entries(messages))
      assertProblem(await oracle.send(otherReferee, type, message), 403, "wrong_referee");
  });

  changesNothing("by an unlisted key gets 401", async () => {
    for (const wallet of [stranger, operator, approver]) {
      assertProblem(
        await oracle.send(wallet, "Open", { gameId: 999n, buyIn: USDC }),
        401,
        "bad_signature",
        new RegExp(wallet.address),
      );
    }
  });

  changesNothing("for another chain or contract gets 401, with the domain that was expected", async () => {
    for (const other of [{ chainId: 8453 }, { verifyingContract: chain.token }]) {
      const problem = assertProblem(
        await oracle.send(referee, "Roster", roster(), { ...chain.domain, ...other }),
        401,
        "bad_signature",
        /chain 31337/,
      );
      expect(problem.domain).to.deep.equal(chain.domain);
      expect(problem.recovered).to.match(/^0x[0-9a-fA-F]{40}$/);
    }
  });

  changesNothing("of other content, or of nothing, gets 401", async () => {
    const ofAnother = await sign(referee, chain.domain, "Roster", roster({ revision: 2 }));
    for (const signature of [ofAnother, `0x${"00".repeat(65)}`, `0x${"ff".repeat(65)}`, "0x1234"]) {
      assertProblem(
        await oracle.post(pathOf("Roster", open.gameId), { message: roster(), signature }),
        401,
        "bad_signature",
      );
    }
  });
});

describe("a malformed request", () => {
  const signature = `0x${"11".repeat(65)}`;
  const [a, b] = open.seats;
  const crowd = (count, seat) => Array.from({ length: count }, (_, i) => ({ name: `N${i}`, ...seat(i) }));
  const cases = [
    ["Open", { gameId: "1" }, "message.buyIn"],
    ["Open", { gameId: "-1", buyIn: "1" }, "message.gameId"],
    ["Open", { gameId: 1.5, buyIn: "1" }, "message.gameId"],
    ["Open", { gameId: 2n ** 256n, buyIn: "1" }, "message.gameId"],
    ["Open", { gameId: "1", buyIn: "1.5" }, "message.buyIn"],
    ["Roster", roster({ revision: 0 }), "message.revision"],
    ["Roster", roster({ revision: 2 ** 32 }), "message.revision"],
    ["Roster", roster({ seats: [] }), "message.seats"],
    ["Roster", roster({ seats: [null] }), "message.seats[0]"],
    ["Roster", roster({ seats: [{ ...a, kind: "host" }, BOT] }), "message.seats"],
    ["Roster", roster({ seats: [a, { ...b, name: "ash" }] }), "message.seats[1].name"],
    ["Roster", roster({ seats: [a, { ...b, wallet: a.wallet.toLowerCase() }] }), "message.seats[1].wallet"],
    ["Roster", roster({ seats: [a, { ...b, kind: "house" }] }), "message.seats[1].wallet"],
    ["Roster", roster({ seats: [{ ...a, wallet: ZeroAddress }] }), "message.seats[0].wallet"],
    ["Roster", roster({ seats: [{ ...a, wallet: a.wallet.replace("C", "c") }] }), "message.seats[0].wallet"],
    ["Roster", roster({ seats: [{ ...a, kind: "bot" }] }), "message.seats[0].kind"],
    ["Roster", roster({ seats: [{ ...a, name: "" }] }), "message.seats[0].name"],
    ["Roster", roster({ seats: [{ ...a, name: "A".repeat(65) }] }), "message.seats[0].name"],
    ["Roster", roster({ seats: [{ ...a, name: "\ud800" }] }), "message.seats[0].name"],
    ["Roster", roster({ seats: [a, ...crowd(64, () => ({ kind: "house", wallet: ZeroAddress }))] }), "message.seats"],
    [
      "Roster",
      roster({ seats: crowd(33, (i) => ({ kind: "player", wallet: id(`${i}`).slice(0, 42) })) }),
      "message.seats",
    ],
    ["Result", result({ winners: ["NOBODY"] }), "message.winners[0]"],
    ["Result", result({ winners: ["ASH", "ash"] }), "message.winners[1]"],
    ["Result", result({ transcriptUri: "javascript:alert(1)" }), "message.transcriptUri"],
    ["Result", result({ transcriptHash: "0x12" }), "message.transcriptHash"],
    ["Result", result({ ballots: Array(2049).fill(proposed.result.ballots[0]) }), "message.ballots"],
    ["Settlement", { ...proposed.settlement, fee: undefined }, "message.fee"],
    ["Settlement", { ...proposed.settlement, winners: undefined }, "message.winners"],
    ["Void", { gameId: open.gameId }, "message.resultHash"],
  ];

  changesNothing("gets 400 with the field's name", async () => {
    for (const [type, message, field] of cases) {
      const problem = assertProblem(
        await oracle.post(pathOf(type, message.gameId), { message, signature }),
        400,
        "invalid_message",
      );
      expect(problem.field).to.equal(field);
      expect(problem.detail.startsWith(`${field} `), problem.detail).to.be.ok;
    }
  });

  changesNothing("gets 400 where it is no message at all", async () => {
    const message = roster();
    for (const body of [
      "",
      "{",
      "null",
      "[]",
      "a=1",
      toJson({ message }),
      toJson({ signature }),
      toJson({ message, signature: "nothex" }),
    ]) {
      for (const type of ["Roster", "Void"])
        assertProblem(await oracle.post(pathOf(type, open.gameId), body), 400, "invalid_message");
    }
    assertProblem(await oracle.post(pathOf("Roster", 999), { message, signature }), 400, "invalid_message", /path/);
    for (const path of [
      "games/x",
      "games/%zz",
      "games?status=won",
      "games?limit=0",
      "deposits/0x12",
      `deposits/${a.wallet}?game=1`,
    ]) {
      assertProblem(await oracle.get(`/v1/${path}`), 400, "invalid_message");
    }
  });

  changesNothing("burns no game id on a slip of units", async () => {
    for (const buyIn of [0n, 1n, 1000n * USDC + 1n, 10n ** 18n]) {
      assertProblem(
        await oracle.send(referee, "Open", { gameId: 999n, buyIn }),
        400,
        "invalid_message",
        /0\.01 USDC to 1,000\.00 USDC/,
      );
    }
  });

  changesNothing("gets 413 past 256 KiB, and not before", async () => {
    const body = toJson({ message: roster(), signature });
    assertProblem(await oracle.post(pathOf("Roster", open.gameId), body.padEnd(256 * 1024 + 1)), 413, "too_large");
    assertProblem(await oracle.post(pathOf("Roster", open.gameId), body.padEnd(256 * 1024)), 401, "bad_signature");
  });
});
