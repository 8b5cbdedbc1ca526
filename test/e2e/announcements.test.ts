import { expect } from "chai";
import { id, verifyTypedData } from "ethers";
import { otherReferee, players, referee, startChain, stranger } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { refereeOf } from "../support/clients.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embedWithKey } from "../support/embedded.ts";
import { ask } from "../support/graphql.ts";
import { announcementOf, toJson, typesOf } from "../support/messages.ts";
import { assertProblem, chainSettings } from "../support/oracle.ts";

const chain = await startChain();
after(chain.stop);

onEachDatabase(({ newDatabase }) => {
  let oracle;
  before(async () => (oracle = await embedWithKey(chain, { database: await newDatabase() })));
  after(() => oracle.stop());

  it("an announcement is served everywhere, with a signature that anyone can check", async () => {
    const [{ gameId }, unannounced] = [await oracle.openGame([]), await oracle.openGame([])];
    const deadline = Math.floor(Date.now() / 1000) + 3600;
    const message = announcementOf(gameId, { deadline, description: `Six seats.\r\n"); drop table games; --` });
    const { signature, ...shown } = (await oracle.accept(referee, "Announcement", message)).announcement;
    const asText = Object.fromEntries(Object.entries(message).map(([field, value]) => [field, String(value)]));
    expect(shown).to.deep.equal(asText);
    expect(verifyTypedData(chain.domain, typesOf("Announcement"), shown, signature)).to.equal(referee.address);
    expect((await oracle.game(unannounced.gameId)).announcement).to.equal(null);

    const fields = Object.keys(message).filter((field) => field !== "gameId");
    const query = `query ($id: ID!, $other: ID!) {
      game(id: $id) { announcement { gameId: id ${fields.join(" ")} } }
      other: game(id: $other) { announcement { id } }
      announcements(where: { seatsFree_gt: 0, game: "${gameId}" }) { game { buyIn } }
    }`;
    expect(await ask(oracle, query, { id: String(gameId), other: String(unannounced.gameId) })).to.deep.equal({
      game: { announcement: asText },
      other: { announcement: null },
      announcements: [{ game: { buyIn: "1000000" } }],
    });

    const { body: board } = await oracle.get("/status.json");
    expect(board).to.include({ chainId: "31337", escrow: chain.address, token: chain.token });
    const secondsLeft = String(deadline - Number(board.time));
    const terms = { status: "open", referee: referee.address, buyIn: "1000000" };
    expect(board.games).to.deep.equal([{ ...asText, ...terms, secondsLeft }]);
    expect((await oracle.get(`/status.json?referee=${otherReferee.address}`)).body.games).to.deep.equal([]);

    await oracle.accept(referee, "Cancel", { gameId, reason: "" });
    await oracle.reach(gameId, "cancelled");
    expect((await oracle.get("/status.json")).body.games).to.deep.equal([]);
    expect((await oracle.get(`/status.json?gameId=${gameId}`)).body.games[0].status).to.equal("cancelled");
  });

  it("only a higher revision by the game's own referee replaces it, and no receipt has it", async () => {
    const { gameId } = await oracle.openGame([players[0]]);
    const [first, second] = [announcementOf(gameId), announcementOf(gameId, { revision: 2, title: "Second" })];
    await oracle.accept(referee, "Announcement", first);
    await oracle.accept(referee, "Announcement", second);

    expect((await oracle.send(referee, "Announcement", second)).status).to.equal(200);
    assertProblem(await oracle.send(referee, "Announcement", first), 409, "conflict", /needs 3 or more/);
    assertProblem(await oracle.send(referee, "Announcement", { ...second, title: "Other" }), 409, "conflict");
    const third = { ...second, revision: 3 };
    assertProblem(await oracle.send(otherReferee, "Announcement", third), 403, "wrong_referee");
    assertProblem(await oracle.send(stranger, "Announcement", third), 401, "bad_signature");
    assertProblem(await oracle.send(referee, "Announcement", { ...third, gameId: 404n }), 404, "unknown_game");

    expect((await oracle.game(gameId)).announcement).to.include({ revision: "2", title: "Second" });
    const { messages } = (await oracle.get(`/v1/games/${gameId}/receipt`)).body;
    expect(messages.map(({ type }) => type)).to.deep.equal(["Open"]);
  });

  it("the list of games is narrowed to those with free seats, and by a name or a title", async () => {
    const gameIds = [];
    for (const [name, announcement] of [
      ["one", { title: "Été à МОСКВА", seatsTaken: 6, seatsFree: 0 }],
      ["two", { title: "été, 100% sure!", seatsTaken: 0, seatsFree: 0 }],
      ["three", { title: "Number one", seatsTaken: 5, seatsFree: 1 }],
      ["four", undefined],
    ]) {
      const { gameId } = await oracle.openGame([], { gameId: BigInt(id(`${name} ${oracle.url}`)) });
      if (announcement) await oracle.accept(referee, "Announcement", announcementOf(gameId, announcement));
      gameIds.push(String(gameId));
    }
    const list = (query) => oracle.get(`/v1/games?${new URLSearchParams(query)}`);
    for (const [query, places] of [
      [{ status: "open", seats: "free", limit: 3 }, [3, 2, 1]],
      [{ search: "ÉTÉ" }, [1, 0]],
      [{ search: "e\u0301te\u0301 à москва" }, [0]],
      [{ search: "été", seats: "free" }, [1]],
      [{ search: "été", status: "locked" }, []],
      [{ search: "% sure!" }, [1]],
      [{ search: "_" }, []],
      [{ search: `four ${oracle.url}` }, [3]],
      [{ search: `Four ${oracle.url}` }, []],
    ]) {
      const found = (await list(query)).body.games.map(({ gameId }) => gameIds.indexOf(gameId));
      expect(found, toJson(query)).to.deep.equal(places);
    }
    const letters = Array.from({ length: 1_400 }, (_, i) => String.fromCodePoint(i)).filter((one) =>
      /\p{Ll}/u.test(one),
    );
    expect((await list({ search: letters.slice(-200).join("") })).body.games).to.deep.equal([]);
    assertProblem(await list({ search: "a".repeat(201) }), 400, "invalid_message", /search.*200/);
    assertProblem(await list({ search: "a\0" }), 400, "invalid_message", /control characters/);
    assertProblem(await list({ seats: "taken" }), 400, "invalid_message", /must be free/);
  });
});

describe("on one oracle", () => {
  let oracle, gameId;
  before(async () => {
    oracle = await embedWithKey(chain);
    ({ gameId } = await oracle.openGame([]));
  });
  after(() => oracle.stop());

  it("what could run, mislead or overflow is refused by its field", async () => {
    for (const change of [
      { title: "" },
      { title: "x".repeat(101) },
      { title: "two\nlines" },
      { description: "x".repeat(1_001) },
      { description: "a \u0000 byte" },
      { description: "\u001b[2J" },
      { rulesUrl: "javascript:alert(1)" },
      { rulesUrl: "http://example.com" },
      { rulesUrl: "mailto:island@example.com" },
      { joinUrl: "data:text/html,hi" },
      { joinUrl: " https://example.com" },
      { joinUrl: "mailto:nobody" },
      { transcriptUrl: `https://example.com/${"x".repeat(500)}` },
      { seatsFree: 65 },
      { revision: 0 },
    ]) {
      const answer = await oracle.send(referee, "Announcement", announcementOf(gameId, change));
      const { field } = assertProblem(answer, 400, "invalid_message");
      expect(field, toJson(change)).to.equal(`message.${Object.keys(change)[0]}`);
    }
    const inMilliseconds = refereeOf(chain, oracle).announce({ gameId, title: "T", deadline: Date.now() });
    await expect(inMilliseconds).to.be.rejectedLike({ code: "invalid_message", message: /^deadline must be below/ });
  });

  it("the command line announces, keeps what a later one leaves out, and prints it as text", async () => {
    const env = { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url, ISLAND_REFEREE_KEY: referee.privateKey };
    const announce = (...flags) => cli(["game", "announce", gameId, ...flags], { env });
    expect((await announce("--seats-free", 6)).stderr).to.match(/title is missing/);
    expect((await announce("--title", "T", "--deadline", "2027-01-05 20:00")).stderr).to.match(/with its zone/);
    expect((await announce("--title", "T", "--deadline", "2027-02-30T20:00Z")).stderr).to.match(/with its zone/);

    await announce("--title", "Night \u202eowls", "--join-url", "mailto:island@example.com", "--seats-free", 6);
    const { stdout } = await announce("--seats-taken", 1, "--seats-free", 5, "--deadline", "2027-01-05T21:00+01:00");
    expect(stdout).to.match(/Night \\u\{202e\}owls\n.*mailto:island@example.com\n.*1 taken, 5 free\n.*01-05 20:00 UTC/);
  });

  it("GraphQL answers a GET as it does a POST", async () => {
    const query = "query One($id: ID!) { game(id: $id) { id buyIn } } query Two { _meta { hasIndexingErrors } }";
    const get = (params) => oracle.get(`/graphql?${new URLSearchParams(params)}`);
    const { body, headers } = await get({
      query,
      operationName: "One",
      variables: `{"id":"${gameId}"}`,
      extensions: "{}",
    });
    expect(body).to.deep.equal({ data: { game: { id: String(gameId), buyIn: "1000000" } } });
    expect(headers.get("cache-control")).to.equal("no-store");

    expect((await get({ query: "{ nothing }", operationName: "", variables: "" })).body.errors).to.have.length(1);
    assertProblem(await get({ query, variables: "{id: 1}" }), 400, "invalid_message", /^variables is not valid JSON/);
    assertProblem(await get({ query, variables: "[]" }), 400, "invalid_message", /^variables must be a JSON object/);
    assertProblem(await get({}), 400, "invalid_message", /^query must be/);
  });
});
