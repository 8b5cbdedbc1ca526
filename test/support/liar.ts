// An oracle that lies: it passes on a real one's answers, after `lie` has changed them.
import { once } from "node:events";
import { createServer } from "node:http";
import { ZeroAddress } from "ethers";
import { otherReferee, referee, stranger } from "./chain.ts";
import { digestOf, sign, typesOf } from "./messages.ts";

export async function startLiar(oracleUrl) {
  const server = createServer(async (request, response) => {
    response.setHeader("access-control-allow-origin", "*").setHeader("access-control-allow-headers", "*");
    if (request.method === "OPTIONS") return response.end();
    if (request.url.startsWith("/v1/events")) return response.writeHead(404).end();
    if (request.method === "POST") liar.posts.push(request.url);
    const game = await (await fetch(oracleUrl + request.url.replace(/\/(approval|rejection)$/, ""))).json();
    await liar.lie(game);
    response.setHeader("content-type", "application/json").end(JSON.stringify(game));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const liar = {
    url: `http://127.0.0.1:${server.address().port}`,
    lie: () => {},
    /** What was sent to it. None of it reaches the real oracle. */
    posts: [],
    stop: () => server.close().closeAllConnections(),
  };
  return liar;
}

/**
 * Each lie, and what a refusal of it must say. They are told about a game of three seats at 1 USDC, which the first
 * seat won, and which has a warning. `other` is the document of another game.
 */
export function liesOf(chain, other) {
  /** Has the Result signed anew, and makes the hashes agree with it. */
  async function resign({ proposal }, key, domain = chain.domain) {
    const { message } = proposal.result;
    proposal.result.signature = await sign(key, domain, "Result", message);
    proposal.resultHash = proposal.typedData.message.resultHash = digestOf(domain, "Result", message);
  }
  function paySecond({ proposal, seats: [, { name, wallet }] }) {
    Object.assign(proposal.payouts[0], { name, wallet });
    proposal.typedData.message.winners = [wallet];
  }

  return {
    "other winners": [/winners' payouts, the oracle says 2.70 USDC to BIRCH/, paySecond],
    "other winners, in the typed data alone": [
      /typed data's message/,
      (game) => (game.proposal.typedData.message.winners = [game.seats[1].wallet]),
    ],
    "other winners, written into the Result": [
      /not a referee that you trust/,
      (game) => {
        paySecond(game);
        game.proposal.result.message.winners = ["BIRCH"];
      },
    ],
    "other amounts": [
      /fee, the oracle says 2.00 USDC, but your own check gives 0.30 USDC/,
      ({ proposal }) => {
        proposal.payouts[0].amount = proposal.typedData.message.prize = "1000000";
        proposal.fee = proposal.typedData.message.fee = "2000000";
      },
    ],
    "another buy-in, with amounts to match": [
      /buy-in, the oracle says 10.00 USDC, but your own check gives 1.00 USDC/,
      (game) => {
        const { proposal } = Object.assign(game, { buyIn: "10000000", pot: "30000000" });
        proposal.payouts[0].amount = proposal.typedData.message.prize = "27000000";
        proposal.fee = proposal.typedData.message.fee = "3000000";
      },
    ],
    "hidden warnings": [
      /warnings, the oracle says none, but your own check gives no_transcript/,
      (game) => (game.proposal.warnings = []),
    ],
    "another game": [
      new RegExp(`The result is for game ${other.gameId},`),
      (game) => Object.assign(game, other, { gameId: game.gameId }),
    ],
    "another contract, in the typed data": [
      /typed data's domain/,
      (game) => (game.proposal.typedData.domain.verifyingContract = stranger.address),
    ],
    "another contract's Result": [
      /not a referee that you trust/,
      (game) => resign(game, referee, { ...chain.domain, verifyingContract: stranger.address }),
    ],
    "a Rotation as the typed data": [
      /typed data's type, the oracle says Rotation/,
      ({ proposal: { typedData } }) =>
        Object.assign(typedData, {
          primaryType: "Rotation",
          types: { EIP712Domain: typedData.types.EIP712Domain, ...typesOf("Rotation") },
          message: { operator: stranger.address, approver: otherReferee.address, nonce: "0", deadline: "9999999999" },
        }),
    ],
    "a Result by another game's referee": [
      /but this game's referee is/,
      (game) => resign(Object.assign(game, { referee: otherReferee.address }), otherReferee),
    ],
    "a Result that leaves out a staked seat": [
      /has 2 staked seats, but the chain has 3/,
      (game) => {
        const { proposal } = Object.assign(game, { pot: "2000000" });
        for (const { seats } of [game, proposal.result.message])
          Object.assign(seats[2], { kind: "house", wallet: ZeroAddress });
        proposal.payouts[0].amount = proposal.typedData.message.prize = "1800000";
        proposal.fee = proposal.typedData.message.fee = "200000";
        return resign(game, referee);
      },
    ],
  };
}
