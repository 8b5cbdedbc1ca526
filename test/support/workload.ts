// What is asked of an oracle that has many finished games. None of it may cost more for their being there.
import { readNews } from "../../oracle/feed/news.ts";
import { readCallsDue } from "../../oracle/sender/due.ts";
import { readCursor } from "../../oracle/store/cursor.ts";
import { guestOf, IDS_PER_COPY } from "../../scripts/bench/stored/multiply.ts";
import { GAME_STATUSES } from "../../oracle/protocol/documents.ts";
import { house, players, referee, stranger, USDC } from "./chain.ts";
import { regular, relay, rival } from "./grown.ts";
import { announcementOf, sign } from "./messages.ts";
import { talkTo } from "./oracle.ts";
import { authorize, holds, idle, newAgent } from "./relay.ts";

/** A game that is open, one that is locked, one that awaits approval, and one that is played to its end. */
export async function addLiveGames({ chain, firstFreeId }, url) {
  const oracle = talkTo(chain, url);
  const options = (i) => ({ gameId: firstFreeId + BigInt(i) });
  const [open] = await Promise.all([
    oracle.openGame([regular], options(0)),
    oracle.lockedGame([regular, rival], options(1)),
    oracle.proposedGame([regular, rival], {}, options(2)),
    oracle.settledGame([regular, rival], options(3)),
  ]);
  await oracle.accept(referee, "Announcement", announcementOf(open.gameId));
  await relay(chain, oracle, players[3], open.gameId);
  await oracle.reach(open.gameId, holds(players[3]));
  await idle(oracle);
}

/** Each is a path with a body to post, or without. Those about the past are about the middle of it. */
export function requestsOf({ copies, firstFreeId }) {
  const middle = Math.floor(copies / 2);
  const gameId = middle * IDS_PER_COPY + 2;
  const wallet = regular.address;
  // A copy has more calls than this, so it is a serial in the first half.
  const serial = middle * 40;
  const get = (path) => ({ path });
  const graph = (field) => ({ path: "/graphql", body: { query: `{ ${field} }` } });
  const list = (entities, filters) => graph(`${entities}(first: 5, ${filters}) { id }`);
  const tool = (name, input) => ({
    path: "/mcp",
    body: { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } },
  });
  const newest = "orderBy: serial, orderDirection: desc";
  const inOrders = (entities, id) => ({
    [`${entities} by id`]: list(entities, ""),
    [`${entities} by id, descending`]: list(entities, `where: {id_lt: "${id}"}, orderBy: id, orderDirection: desc`),
    [`${entities} after an id`]: list(entities, `where: {id_gt: "${id}"}`),
    [`${entities}, newest first`]: list(entities, newest),
    [`${entities} after a serial`]: list(entities, `where: {serial_gt: "${serial}"}, orderBy: serial`),
  });
  const depositId = `${gameId}-${wallet.toLowerCase()}`;
  const payoutId = `${serial}-fee-${house.address.toLowerCase()}`;

  return {
    REST: {
      "a page of games": get("/v1/games?limit=5"),
      "a page of old games": get(`/v1/games?limit=5&after=${serial}`),
      ...Object.fromEntries(GAME_STATUSES.map((one) => [`${one} games`, get(`/v1/games?limit=5&status=${one}`)])),
      "games with seats": get("/v1/games?limit=5&status=open&seats=free"),
      "a game": get(`/v1/games/${gameId}`),
      "a receipt": get(`/v1/games/${gameId}/receipt`),
      "a regular's verdict": get(`/v1/deposits/${wallet}`),
      "a regular's verdict on an old game": get(`/v1/deposits/${wallet}?gameId=${gameId}`),
      "a past guest's verdict": get(`/v1/deposits/${guestOf(middle)}`),
      "a stranger's verdict": get(`/v1/deposits/${stranger.address}`),
      "a regular's games": get(`/v1/wallets/${wallet}/games?limit=5`),
      "a regular's old games": get(`/v1/wallets/${wallet}/games?limit=5&after=${serial}`),
      "the announced games": get("/status.json"),
      "a deposit to sign": get(`/v1/games/${firstFreeId}/authorization?wallet=${rival.address}`),
      ...Object.fromEntries(
        ["/v1/status", "/healthz", "/readyz", "/metrics", "/llms.txt", "/openapi.json", "/", "/approve"].map((path) => [
          path,
          get(path),
        ]),
      ),
    },
    GraphQL: {
      "a regular's takings": graph(
        `deposits(first: 5, where: {wallet: "${wallet}"}, ${newest}) { won game { announcement { title } } }`,
      ),
      "a game and its parts": graph(
        `game(id: "${gameId}") { id deposits { id game { id } } payouts { id credit { id } } }`,
      ),
      "a deposit": graph(`deposit(id: "${depositId}") { id }`),
      "a payout": graph(`payout(id: "${payoutId}") { id }`),
      "a credit": graph(`credit(id: "${rival.address}") { id payouts { id } }`),
      credits: graph("credits { id payouts(first: 5) { id } }"),
      "the escrow": graph("escrows { id } _meta { block { number } }"),
      ...inOrders("games", gameId),
      ...inOrders("deposits", depositId),
      ...inOrders("payouts", payoutId),
      "games by number": list("games", `where: {gameId_gt: "${gameId}"}, orderBy: gameId`),
      "games of a status": list("games", "where: {status: CANCELLED}"),
      "games of a status, newest first": list("games", `where: {status: LOCKED}, ${newest}`),
      "a game's deposits": list("deposits", `where: {game: "${gameId}"}`),
      "a game's payouts": list("payouts", `where: {game: "${gameId}"}`),
      "a regular's deposits": graph(
        `deposits(first: 5, where: {wallet: "${wallet}", status_not: REFUNDED}, ${newest}) { game { payouts(where: {kind: PRIZE}) { id } } }`,
      ),
      "what is still held": list("deposits", "where: {inEscrow: true}"),
      "what is still held, after an id": list("deposits", `where: {inEscrow: true, id_gt: "${depositId}"}`),
      "what is still held, newest first": list("deposits", `where: {inEscrow: true}, ${newest}`),
      "what is still held for a regular": list("deposits", `where: {wallet: "${wallet}", inEscrow: true}`),
      "what is still held for a regular, newest first": list(
        "deposits",
        `where: {wallet: "${wallet}", inEscrow: true}, ${newest}`,
      ),
      "what some games still hold": graph("games(first: 5) { deposits(where: {inEscrow: true}) { id } }"),
      "a guest's deposits": list("deposits", `where: {wallet: "${guestOf(middle)}"}`),
      "a regular's payouts": list("payouts", `where: {wallet: "${wallet}"}, ${newest}`),
      "a regular's undelivered payouts": list("payouts", `where: {wallet: "${wallet}", delivered: false}`),
    },
    MCP: {
      list_games: tool("list_games", { limit: "5" }),
      get_game: tool("get_game", { gameId: String(gameId) }),
      get_receipt: tool("get_receipt", { gameId: String(gameId) }),
      check_deposit: tool("check_deposit", { wallet }),
      prepare_deposit: tool("prepare_deposit", { gameId: String(firstFreeId), wallet: rival.address }),
    },
  };
}

/** So many requests of each kind, each of which is taken once. */
export async function signWrites({ chain, firstFreeId }, count) {
  const writes = { "a message": [], "a deposit to relay": [] };
  for (let i = 0; i < count; i++) {
    const message = { gameId: String(firstFreeId + 100n + BigInt(i)), buyIn: String(USDC) };
    const signature = await sign(referee, chain.domain, "Open", message);
    writes["a message"].push({ path: "/v1/games", body: { message, signature } });
    const body = await authorize(chain, await newAgent(chain), firstFreeId);
    writes["a deposit to relay"].push({ path: `/v1/games/${firstFreeId}/deposits`, body });
  }
  return writes;
}

/** Throws unless the answer is a good one. */
export async function ask(url, { path, body }) {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const response = await fetch(url + path, body && { method: "POST", headers, body: JSON.stringify(body) });
  const text = await response.text();
  const isRefusal = body && /"(errors?|isError)":/.test(text);
  if (!response.ok || isRefusal) throw new Error(`${path} ${JSON.stringify(body)} got ${text}`);
}

/** Passes that can be made on the database alone. */
export const PASSES = {
  "the sender's": async (db) => readCallsDue(db, await readCursor(db)),
  "the notifier's": (db) => readNews(db, Date.now(), []),
  "the notifier's, after two days away": (db) => readNews(db, Date.now() + 2 * 86_400_000, []),
};
