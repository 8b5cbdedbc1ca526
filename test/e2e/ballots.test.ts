// Ballots that players sign. They are signed here with ethers, from the docs, as an outside agent would.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import * as fc from "fast-check";
import { privateKeyToAccount } from "viem/accounts";
import { auditEscrow, verifyReceipt } from "../../oracle/audit/index.ts";
import { reviewProposal } from "../../oracle/client/approver/review.ts";
import * as client from "../../oracle/client/index.ts";
import { tallyOf } from "../../oracle/rules/registry.ts";
import { approver, keyOf, players, referee, startChain, stranger } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { embedWithKey } from "../support/embedded.ts";
import { tempFolder } from "../support/files.ts";
import { BOT, digestOf, resultOf, seatsOf, sign, toJson } from "../support/messages.ts";
import { assertProblem, chainSettings, rolesSettings } from "../support/oracle.ts";
import { newContractWallet, wrap } from "../support/wallets.ts";

const chain = await startChain();
const oracle = await embedWithKey(chain);
after(() => oracle.stop().then(chain.stop));

const connection = await client.connect({ rpcUrls: [chain.url] });
const pins = { chainId: chain.chainId, escrow: chain.address, client: connection.client, referees: [referee.address] };
const api = client.createOracleClient({ url: oracle.url });
const gameKey = keyOf("game key");
const codesOf = (warnings) => warnings.map(({ code }) => code);

/** ASH signs with its wallet, and BIRCH with a game key. They vote out the bot, and then BIRCH leaves. */
async function play(wallets = players.slice(0, 2)) {
  const { gameId, seats: staked } = await oracle.openGame(wallets);
  const seats = [...staked, BOT];
  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
  await oracle.reach(gameId, "locked");

  const ballot = async (signer, voter, stage, target, number = 1) => ({
    ...{ stage, voter, target, number },
    signature: await sign(signer, chain.domain, "Vote", { gameId, round: stage, choice: target, number }),
  });
  const key = gameKey.address;
  const keys = [{ name: "BIRCH", key, signature: await sign(wallets[1], chain.domain, "GameKey", { gameId, key }) }];
  const ballots = [
    await ballot(wallets[0], "ASH", "1", "BOT"),
    await ballot(gameKey, "BIRCH", "1", "BOT"),
    { stage: "1", voter: "BOT", target: "ASH" },
    await ballot(wallets[0], "ASH", "2", "BIRCH", 3),
    { stage: "2", voter: "BIRCH", target: "BIRCH" },
  ];
  const resultWith = (changes = {}, box = {}) =>
    resultOf(gameId, seats, { rules: "island-v1", ballots: client.packBallots({ keys, ballots, ...box }), ...changes });
  return { gameId, keys, ballots, ballot, resultWith };
}

const signed = async (message) => ({ message, signature: await sign(referee, chain.domain, "Result", message) });

describe("ballots that players sign", () => {
  it("are counted by the oracle, the approver and the audit, and raise no warning", async () => {
    const { gameId, resultWith } = await play();
    const { proposal } = await oracle.accept(referee, "Result", resultWith());
    expect(proposal.warnings).to.deep.equal([]);
    expect(proposal.ballots).to.deep.equal({ ofPlayers: "4", signed: "3", ofBots: "1" });

    const review = await reviewProposal(pins, gameId, await api.game(gameId));
    expect(review.warnings).to.deep.equal([]);
    expect(review.ballots).to.deep.equal({ ofPlayers: 4, signed: 3, ofBots: 1, forged: [], unconfirmed: [] });
    const env = { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url, ISLAND_APPROVER_KEY: approver.privateKey };
    expect((await cli(["game", "show", String(gameId)], { env })).stdout)
      .to.include("ASH")
      .and.not.include("not_recounted");
    const { stdout } = await cli(["approve", String(gameId), "--confirm", review.resultHash], { env });
    expect(stdout).to.include("Players signed 3 of their 4 ballots.");
    await oracle.reach(gameId, "settled");

    const said = `Game ${gameId}, revision 1: Players cast 4 of 4 ballots due. House bots, which the referee plays, cast 1 of 1. Players signed 3 of their 4 ballots.`;
    for (const { ok, checks } of [
      await verifyReceipt({ chain: connection, receipt: await api.receipt(gameId) }),
      await auditEscrow({ chain: connection, escrow: chain.address, oracle: api }),
    ])
      expect([ok, checks.find(({ name }) => name === "ballots").details]).to.deep.equal([true, [said]]);
  });

  it("are not the players' where they are the host's, and the players' silence stops both commands", async () => {
    const wallets = players.slice(0, 6);
    const { gameId, seats } = await oracle.openGame(wallets);
    Object.assign(seats[0], { name: "HOST", kind: "host" });
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    await oracle.reach(gameId, "locked");
    const hostsBallot = async (stage, target) => ({
      ...{ stage, voter: "HOST", target, number: 1 },
      signature: await sign(wallets[0], chain.domain, "Vote", { gameId, round: stage, choice: target, number: 1 }),
    });
    const ballots = client.packBallots({
      keys: [],
      ballots: [await hostsBallot("1", "BIRCH"), await hostsBallot("2", "ELM")],
    });
    const { proposal } = await oracle.accept(
      referee,
      "Result",
      resultOf(gameId, seats, { rules: "island-v1", ballots }),
    );
    expect(codesOf(proposal.warnings)).to.deep.equal(["players_silent", "host_wins"]);
    expect(proposal.turnout).to.deep.include({ player: { cast: "0", due: "9" }, host: { cast: "2", due: "2" } });
    expect(proposal.ballots).to.include({ ofPlayers: "0", signed: "0" });

    const env = { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url, ISLAND_APPROVER_KEY: approver.privateKey };
    const one = await cli(["approve", gameId, "--confirm", proposal.resultHash, "--acknowledge", "host_wins"], { env });
    expect(one.stderr).to.include("needs --acknowledge players_silent");
    const all = await cli(["approve-all", "--include", gameId], { env });
    for (const { stdout } of [one, all]) {
      expect(stdout).to.include("Players cast 0 of 9 ballots due. The host cast 2 of 2. No player signed a ballot.");
      expect(stdout).to.include("In round 1, players cast 0 of 5 ballots due.");
    }
  });

  it("are given and read back as two plain lists, and a fault in one is named", async () => {
    const { gameId, keys, ballots, resultWith } = await play();
    const { seats, winners, ballots: entries } = resultWith();
    const env = rolesSettings(chain, oracle);
    const send = (changes) => {
      const input = toJson({ rules: "island-v1", seats, winners, keys, ballots, ...changes });
      return cli(["game", "result", gameId, "-"], { env, input });
    };
    const unsigned = [{ ...keys[0], signature: "0xabc" }];
    expect((await send({ keys: unsigned })).stderr).to.include("keys[0].signature must be 0x and whole bytes");
    expect((await send({ rules: "island-v0" })).stderr).to.include("keys must be left out");

    expect(await send()).to.include({ code: 0, stderr: "" });
    const { proposal } = await api.game(gameId);
    expect(proposal.ballotBox).to.deep.equal({ keys, ballots });
    expect(proposal.result.message.ballots).to.deep.equal(entries);
  });

  it("must all be signed where the table requires it", async () => {
    const { resultWith } = await play();
    const { proposal } = await oracle.accept(referee, "Result", resultWith({ rules: "island-v1-signed" }));
    expect(proposal.warnings).to.deep.equal([
      {
        code: "invalid_ballot",
        detail: "Dropped from the recount: BIRCH for BIRCH in stage 2 (this table counts only signed ballots).",
      },
    ]);
    expect(proposal.ballots).to.deep.equal({ ofPlayers: "3", signed: "3", ofBots: "1" });
  });

  it("cannot be forged, changed, or taken from another seat, round or game", async () => {
    const other = await play();
    const { gameId, keys, ballots, ballot, resultWith } = await play();
    const first = (changed) => ({ ballots: ballots.with(0, { ...ballots[0], ...changed }) });
    const strangersKey = {
      ...keys[0],
      signature: await sign(stranger, chain.domain, "GameKey", { gameId, ...keys[0] }),
    };
    for (const [name, box] of Object.entries({
      "the referee's own": first(await ballot(referee, "ASH", "1", "BOT")),
      "another choice": first({ target: "BIRCH" }),
      "another round": first({ stage: "3" }),
      "another number": first({ number: 9 }),
      "another game's": first(other.ballots[0]),
      "another seat's key": first(await ballot(gameKey, "ASH", "1", "BOT")),
      "a bot's": first({ voter: "BOT" }),
      "a key that nobody named": { keys: [] },
      "a key that a stranger named": { keys: [strangersKey] },
      "another game's key": { keys: other.keys },
    })) {
      const answer = await oracle.send(referee, "Result", resultWith({}, box));
      expect(assertProblem(answer, 400, "invalid_message", /is not that player's/).field, name).to.equal(
        "message.ballots",
      );
    }

    // An oracle that lets one through is caught by the approver, and by the audit.
    await oracle.accept(referee, "Result", resultWith());
    const forged = await signed(resultWith({}, first({ number: 9 })));
    const [game, receipt] = [await api.game(gameId), await api.receipt(gameId)];
    const digest = digestOf(chain.domain, "Result", forged.message);
    Object.assign(game.proposal, { result: forged, resultHash: digest });
    game.proposal.typedData.message.resultHash = digest;
    const refusal = await reviewProposal(pins, gameId, game).catch((error) => error);
    expect(refusal.differences).to.deep.equal([
      "The signature on the ballot of ASH for BOT in stage 1 is not that player's.",
    ]);
    Object.assign(receipt.messages.at(-1), { ...forged, digest });
    const { checks } = await verifyReceipt({ chain: connection, receipt });
    expect(checks.filter(({ status }) => status === "failed").map(({ name }) => name)).to.deep.equal(["ballots"]);
  });

  it("may rest on a smart wallet's word, which can raise a warning later but cannot stop the payout", async () => {
    const smart = await newContractWallet(chain);
    await chain.fund(smart);
    const { gameId, ballots: cast, ballot, resultWith } = await play([players[0], smart]);
    const result = resultWith({}, { ballots: cast.with(1, await ballot(gameKey, "BIRCH", "1", "BOT", 2)) });
    await oracle.accept(referee, "Result", result);
    expect((await reviewProposal(pins, gameId, await api.game(gameId))).ballots.signed).to.equal(3);

    // It now answers every question with a revert.
    await chain.rpc("anvil_setCode", smart.address, `0x60006000fd${"00".repeat(30)}`);
    const { ballots, warnings } = await reviewProposal(pins, gameId, await api.game(gameId));
    expect([ballots.signed, ballots.forged, codesOf(warnings)]).to.deep.equal([2, [], ["invalid_ballot"]]);
    expect(warnings[0].detail).to.match(/does not accept the signature on the game key of BIRCH/);

    // Nor can it make an honest referee look false, or have a revision refused.
    const earlier = { gameId, round: "1", choice: "ASH", number: 1 };
    const receipt = await client.signVoteReceipt(pins, privateKeyToAccount(referee.privateKey), earlier, smart.address);
    expect((await client.checkVoteReceipt(pins, receipt, await signed(result))).outcome).to.equal("disputed");
    await oracle.accept(referee, "Result", { ...result, revision: 2 });
  });

  it("are taken only in a form that fits a result, and that the signer cannot turn into a forgery", async () => {
    const vote = { gameId: 1n, round: "1", choice: "ASH", number: 1 };
    const [contract, delegated] = [keyOf("yes contract").address, keyOf("yes account").address];
    // It accepts every signature.
    await chain.rpc("anvil_setCode", contract, `0x631626ba7e60e01b60005260206000f3${"00".repeat(30)}`);
    await chain.rpc("anvil_setCode", delegated, `0xef0100${contract.slice(2)}`);
    const passes = (wallet, bytes) => client.verifyVote(pins, { vote, wallet, signature: `0x${"ab".repeat(bytes)}` });
    expect(await Promise.all([0, 1_024, 1_025].map((bytes) => passes(contract, bytes)))).to.deep.equal([
      false,
      true,
      false,
    ]);
    expect(await passes(delegated, 65)).to.equal(false);

    // A wrapper neither takes up room, nor passes a forgery off as a smart wallet's.
    const padded = wrap(stranger.address, `0x${"00".repeat(4_000)}`, await sign(stranger, chain.domain, "Vote", vote));
    const ballots = client.packBallots({
      keys: [],
      ballots: [{ stage: "1", voter: "ASH", target: "ASH", signature: padded }],
    });
    expect(ballots).to.have.length(4);
    const pieces = padded
      .slice(2)
      .match(/.{1,64}/g)
      .map((target) => ({ stage: "signature", voter: "1", target }));
    const result = resultOf(1n, seatsOf(players), { rules: "island-v1", ballots: [ballots[0], ...pieces] });
    expect((await client.checkBallots(pins, result)).forged).to.have.length(1);
  });

  it("let a player see that theirs was counted, and prove it where it was not", async () => {
    const { gameId, ballots, ballot, resultWith } = await play();
    const account = privateKeyToAccount(referee.privateKey);
    const receiptFor = (choice, number) =>
      client.signVoteReceipt(pins, account, { gameId, round: "2", choice, number }, players[0].address);
    const outcome = async (receipt, box) =>
      (await client.checkVoteReceipt(pins, receipt, await signed(resultWith({}, box)))).outcome;

    const last = await receiptFor("BIRCH", 3);
    expect(await outcome(last)).to.equal("counted");
    expect(await outcome(await receiptFor("ASH", 2))).to.equal("replaced");
    const earlier = await ballot(players[0], "ASH", "2", "ASH", 2);
    for (const instead of [earlier, { ...earlier, number: 4 }, { ...earlier, signature: undefined }, ballots[2]])
      expect(await outcome(last, { ballots: ballots.with(3, instead) })).to.equal("contradicted");
    await expect(outcome({ ...last, choice: "BOT" })).to.be.rejectedWith("not signed by the referee");

    const file = join(tempFolder(), "receipt.json");
    writeFileSync(file, JSON.stringify(last));
    const check = () => cli(["ballot", file], { env: { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url } });
    expect((await check()).stdout).to.match(/has signed this receipt.\s+Game \d+ is locked, and has no result/);
    await oracle.accept(referee, "Result", resultWith({}, { ballots: ballots.with(3, earlier) }));
    expect(await check())
      .to.containSubset({ code: 1 })
      .and.have.property("stdout")
      .that.matches(/NOT counted/);
    await oracle.accept(referee, "Result", resultWith({ revision: 2 }));
    expect(await check())
      .to.containSubset({ code: 0 })
      .and.have.property("stdout")
      .that.matches(/was counted/);
  });
});

describe("the entries that carry signatures", () => {
  const seats = [...seatsOf(players.slice(0, 3)), BOT];
  const name = fc.constantFrom(...seats.map((seat) => seat.name));
  const stage = fc.constantFrom("1", "2", "3", "4", "finale", "jury");
  const signature = fc
    .uint8Array({ minLength: 1, maxLength: 200 })
    .map((bytes) => `0x${Buffer.from(bytes).toString("hex")}`);
  const plain = { stage, voter: name, target: name };
  const options = { noNullPrototype: true };
  const ballot = fc.oneof(fc.record(plain, options), fc.record({ ...plain, number: fc.nat(), signature }, options));

  it("come back as they were packed, and change no winner", () => {
    const keys = fc.array(fc.record({ name, key: fc.constant(gameKey.address), signature }, options));
    const property = fc.property(keys, fc.array(ballot, { maxLength: 30 }), (keys, ballots) => {
      const packed = client.packBallots({ keys, ballots });
      expect(client.unpackBallots(packed)).to.deep.equal({ keys, ballots, stray: [] });
      const [withSignatures, without] = [
        tallyOf({ rules: "island-v1", seats, ballots: packed }),
        client.recount({ seats, ballots }),
      ];
      expect(withSignatures.winners).to.deep.equal(without.winners);
    });
    fc.assert(property, { seed: 18 });
  });

  it("are dropped, with a reason, where they make no sense", () => {
    const piece = { stage: "signature", voter: "1", target: "ab" };
    const vote = { stage: "1", voter: "ASH", target: "BOT" };
    for (const ballots of [
      [piece],
      [vote, { ...piece, target: "xyz" }],
      [vote, { ...piece, voter: "first" }],
      [{ stage: "key", voter: "ASH", target: gameKey.address }],
    ]) {
      const { dropped } = tallyOf({ rules: "island-v1", seats, ballots });
      expect(dropped).to.deep.equal([{ ballot: ballots.at(-1), why: "it is not a whole key or signature" }]);
    }
  });
});
