// `island-escrow serve` in another process, and the steps of a game against it over plain HTTP.
import { join } from "node:path";
import { expect } from "chai";
import { approver, operator, otherReferee, players, referee, USDC } from "./chain.ts";
import { startCli } from "./cli.ts";
import { tempFolder } from "./files.ts";
import { requestJson } from "./http.ts";
import { afterEveryFile } from "./lifetime.ts";
import { digestOf, pathOf, resultOf, seatsOf, sign, toJson } from "./messages.ts";
import { until } from "./wait.ts";

let lastGameId = 0n;
afterEveryFile(() => (lastGameId = 0n));
export const newGameId = () => ++lastGameId;

export const chainSettings = (chain) => ({
  ISLAND_NETWORK: chain.network,
  ISLAND_RPC_URL: chain.url,
  ISLAND_ESCROW: chain.address,
  ISLAND_REFEREES: `${referee.address},${otherReferee.address}`,
});

/** For the commands of the referee, the approver and one player. */
export const rolesSettings = (chain, oracle, player = players[0]) => ({
  ...chainSettings(chain),
  ISLAND_ORACLE_URL: oracle.url,
  ISLAND_REFEREE_KEY: referee.privateKey,
  ISLAND_APPROVER_KEY: approver.privateKey,
  ISLAND_PLAYER_KEY: player.privateKey,
});

export const serveSettings = (chain) => ({
  ...chainSettings(chain),
  ISLAND_OPERATOR_KEY: operator.privateKey,
  ISLAND_DATABASE: join(tempFolder(), "oracle.sqlite"),
  ISLAND_PORT: "0",
  ISLAND_RATE_LIMIT: "0",
});

/** Starts an oracle and waits until it is ready. Pass an earlier one's `env` to restart on the same database. */
export async function serve(chain, settings = {}, { ready = true } = {}) {
  const env = { ...serveSettings(chain), ...settings };
  const running = startCli(["serve"], { env });
  const [, url] = await running.printed(/"url":"([^"]+)"/);
  const oracle = {
    env,
    running,
    stop: () => running.signal("SIGTERM"),
    kill: () => running.signal("SIGKILL"),
    ...talkTo(chain, url),
  };
  if (ready) await oracle.ready();
  return oracle;
}

export function talkTo(chain, url) {
  const request = (path, init) => requestJson(url + path, init);

  const oracle = {
    url,
    get: (path) => request(path),
    post: (path, body, headers = { "content-type": "application/json" }) =>
      request(path, {
        method: "POST",
        headers,
        body: typeof body === "string" || body instanceof Uint8Array ? body : toJson(body),
      }),
    ready: () => until(async () => (await request("/readyz")).status === 200, "/readyz"),
    game: async (gameId) => (await request(`/v1/games/${gameId}`)).body,
    verdict: async (wallet, query = "") => (await request(`/v1/deposits/${wallet.address}${query}`)).body,

    /** Signs and posts a message, and returns whatever the answer is. */
    async send(wallet, type, message, domain = chain.domain) {
      return oracle.post(pathOf(type, message.gameId), {
        message,
        signature: await sign(wallet, domain, type, message),
      });
    },

    /** The same for one that must be accepted. Returns the game. */
    async accept(wallet, type, message) {
      const { status, body } = await oracle.send(wallet, type, message);
      expect(status, toJson(body)).to.equal(202);
      return body;
    },

    /** Waits for a status, or for a condition on the game, and returns the game. */
    async reach(gameId, wanted) {
      let game;
      const reached = typeof wanted === "string" ? () => game.status === wanted : () => wanted(game);
      await until(
        async () => (game = await oracle.game(gameId)).gameId && reached(),
        () => `${wanted}, in ${toJson(game)}`,
      );
      return game;
    },

    /** An open game in which `wallets` have deposited. */
    async openGame(wallets = players.slice(0, 3), { buyIn = USDC, gameId = newGameId(), by = referee } = {}) {
      await oracle.accept(by, "Open", { gameId, buyIn });
      await oracle.reach(gameId, "open");
      const depositTransactions = [];
      for (const wallet of wallets) depositTransactions.push(await chain.deposit(wallet, gameId));
      return { gameId, buyIn, seats: seatsOf(wallets), depositTransactions };
    },

    async lockedGame(wallets, options) {
      const table = await oracle.openGame(wallets, options);
      await oracle.accept(referee, "Roster", { gameId: table.gameId, revision: 1, seats: table.seats });
      await oracle.reach(table.gameId, "locked");
      return table;
    },

    /** A game that awaits approval. `settlement` is the approval of its result, where the first seat alone won. */
    async proposedGame(wallets, changes, options) {
      const table = await oracle.lockedGame(wallets, options);
      const { gameId, seats, buyIn } = table;
      const result = resultOf(gameId, seats, changes);
      await oracle.accept(referee, "Result", result);
      const resultHash = digestOf(chain.domain, "Result", result);
      const pot = buyIn * BigInt(seats.length);
      return {
        ...table,
        result,
        resultHash,
        settlement: { gameId, winners: [seats[0].wallet], prize: pot - pot / 10n, fee: pot / 10n, resultHash },
      };
    },

    async settledGame(wallets, options) {
      const table = await oracle.proposedGame(wallets, {}, options);
      await oracle.accept(approver, "Settlement", table.settlement);
      return { ...table, game: await oracle.reach(table.gameId, "settled") };
    },
  };
  return oracle;
}

/** Asserts an RFC 9457 problem document, and returns it. */
export function assertProblem({ status, headers, body }, expectedStatus, code, detail = /./) {
  expect({ status, code: body.code }, toJson(body)).to.deep.equal({ status: expectedStatus, code });
  expect(headers.get("content-type")).to.match(/^application\/problem\+json/);
  expect(body.status).to.equal(status);
  expect(body.detail).to.match(detail);
  expect(body.title && body.hint).to.be.ok;
  return body;
}
