// Referees are written in many languages. However a message is spelled, it is the same message.
import { expect } from "chai";
import { concat, MaxUint256, Signature, toBeHex, N } from "ethers";
import { approver, players, referee, startChain, USDC } from "../support/chain.ts";
import { embedWithKey } from "../support/embedded.ts";
import { digestOf, pathOf, resultOf, sign, toJson } from "../support/messages.ts";
import { assertProblem } from "../support/oracle.ts";

const chain = await startChain();
const oracle = await embedWithKey(chain);
after(() => oracle.stop().then(chain.stop));

const withSignature = (respell) => (body) => toJson({ ...body, signature: respell(Signature.from(body.signature)) });

const SPELLINGS = {
  "v as 0 or 1": withSignature(({ r, s, yParity }) => concat([r, s, toBeHex(yParity)])),
  "a 64-byte signature": withSignature((signature) => signature.compactSerialized),
  "a high s": withSignature(({ r, s, yParity }) => concat([r, toBeHex(N - BigInt(s), 32), toBeHex(28 - yParity)])),
  "hex in upper case": (body) => toJson(body).replace(/0x[0-9a-f]+/gi, (hex) => hex.toUpperCase()),
  "exact JSON numbers": (body) => toJson(body).replace(/"(gameId|prize|fee)":"(\d+)"/g, '"$1":$2.0'),
  "a byte-order mark and CRLF": (body) =>
    `\ufeff${JSON.stringify(JSON.parse(toJson(body)), null, 2).replaceAll("\n", "\r\n")}\r\n`,
};

for (const [name, spell] of Object.entries(SPELLINGS)) {
  it(`a game settles with ${name}`, async () => {
    const { gameId, seats } = await oracle.lockedGame(players.slice(0, 2));
    const result = resultOf(gameId, seats);
    const resultHash = digestOf(chain.domain, "Result", result);
    const settlement = { gameId, winners: [seats[0].wallet], prize: 1_800_000n, fee: 200_000n, resultHash };

    for (const [wallet, type, message] of [
      [referee, "Result", result],
      [approver, "Settlement", settlement],
    ]) {
      const body = { message, signature: await sign(wallet, chain.domain, type, message) };
      expect(spell(body)).to.not.equal(toJson(body));
      expect((await oracle.post(pathOf(type, gameId), spell(body))).status).to.equal(202);
      expect((await oracle.post(pathOf(type, gameId), body)).status).to.equal(200);
    }
    const { proposal } = await oracle.reach(gameId, "settled");
    expect([proposal.resultHash, proposal.result.signature]).to.deep.equal([
      resultHash,
      await sign(referee, chain.domain, "Result", result),
    ]);
  });
}

it("a body is JSON whatever its content type says", async () => {
  const message = { gameId: 500n, buyIn: USDC };
  const body = new TextEncoder().encode(
    toJson({ message, signature: await sign(referee, chain.domain, "Open", message) }),
  );
  const statuses = [];
  for (const headers of [
    {},
    { "content-type": "application/x-www-form-urlencoded" },
    { "content-type": "text/plain; charset=UTF-8" },
  ]) {
    statuses.push((await oracle.post("/v1/games", body, headers)).status);
  }
  expect(statuses).to.deep.equal([202, 200, 200]);
});

it("the largest game id, and 0, settle like any other", async () => {
  for (const gameId of [MaxUint256, 0n]) {
    const { game } = await oracle.settledGame(undefined, { gameId });
    expect(game.gameId).to.equal(String(gameId));
    expect((await chain.escrow.getGame(gameId)).status).to.equal(3n);
  }
});

it("a JSON number past 2^53 is refused by name, never rounded", async () => {
  const signature = await sign(referee, chain.domain, "Open", { gameId: 2n ** 53n, buyIn: USDC });
  const answer = await oracle.post(
    "/v1/games",
    `{"message":{"gameId":9007199254740993,"buyIn":1000000},"signature":"${signature}"}`,
  );
  assertProblem(answer, 400, "invalid_message", /^message\.gameId is a JSON number past 2\^53/);
  assertProblem(await oracle.get(`/v1/games/${2n ** 53n}`), 404, "unknown_game");
});
