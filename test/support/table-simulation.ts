// Tables that are killed at random, against a real oracle and chain. A kill falls just before or just after one of the
// kit's calls: to its store, to the oracle, to a host's wallet or to the referee's handler. Nothing that the killed
// one does after that has any effect. The seed decides the games and the kills, but not how the tables interleave.
import { join } from "node:path";
import { expect } from "chai";
import { openTable } from "../../oracle/table/index.ts";
import { sqliteStore } from "../../oracle/table/store.ts";
import { house, keyOf, USDC } from "./chain.ts";
import { approve, approverOf, playerOf, refereeOf } from "./clients.ts";
import { pick, seeded } from "./faults.ts";
import { tempFolder } from "./files.ts";
import { sign } from "./messages.ts";
import { sleep, until } from "./wait.ts";

const WAYS = ["sound", "sound", "sound", "sound", "late", "unpaid", "silent", "withdraws", "twice", "forged"];
const PATIENCE_MS = 240_000;

function planOf(gameId, random) {
  const seats = 2 + Math.floor(random() * 3);
  return {
    gameId,
    seats,
    hasPing: random() < 0.5,
    hasHouse: random() < 0.6,
    end: pick(random, ["won", "won", "won", "cancelled", "abandoned"]),
    players: Array.from({ length: seats - 1 + Math.floor(random() * 4) }, (_, i) => ({
      handle: `player ${i}`,
      name: pick(random, ["ASH", "ash", "BIRCH"]),
      key: keyOf(`table ${gameId} player ${i}`),
      way: pick(random, WAYS),
    })),
    host: keyOf(`table ${gameId} host`),
  };
}

/** One run of a referee's process. It is killed at its `calls`-th chance. */
function newLife(calls) {
  const killed = Promise.withResolvers();
  const stopping = new AbortController();
  const chance = () => {
    if (--calls === 0) [stopping.abort(), killed.resolve("killed")];
    return calls <= 0 ? new Promise(() => {}) : undefined;
  };
  const mortal =
    (work) =>
    async (...args) => {
      await chance();
      const value = await work(...args);
      await chance();
      return value;
    };
  const allMortal = (object, names) => ({
    ...object,
    ...Object.fromEntries(names.map((name) => [name, mortal(object[name])])),
  });
  return { killed: killed.promise, signal: stopping.signal, stop: () => stopping.abort(), mortal, allMortal };
}

const REFEREES_CALLS = ["open", "game", "verdict", "release", "lock", "result", "cancel", "announce"];

async function playTable(world, plan, random) {
  const { chain, referee, store, person, counts } = world;
  const { gameId, seats, hasPing, hasHouse, end, players } = plan;
  const host = await playerOf(chain, plan.host);
  const heard = new Map();
  /** What the players have done, which outlives the referee's process. Each thing is done once. */
  const deeds = new Map();
  const once = (name, deed) => deeds.get(name) ?? deeds.set(name, deed()).get(name);
  // A deposit fails once the game is no longer open, and a withdrawal once the wallet is seated.
  const call = ({ key }, name) =>
    once(`${name} ${key.address}`, () => chain.send(key, chain.escrow, name, gameId).catch(() => {}));

  async function onEvent(event, table) {
    expect(heard.get(event.id) ?? event, "an event that comes again").to.deep.equal(event);
    heard.set(event.id, event);
    const player = players.find(({ handle }) => handle === event.handle?.replace(" again", ""));
    if (event.type === "verified") await (player.way === "silent" ? table.silent : table.answered)(event.handle);
    if (event.type === "seated" && player.way === "silent") await table.silent(event.handle);
    if (event.type === "seated" && player.way === "withdraws") await call(player, "refund");
  }

  async function claim(table, player) {
    const { handle, name, key, way } = player;
    if (way !== "late" && way !== "unpaid") await call(player, "deposit");
    const claimAs = async (handle, signer = key) =>
      table.claim({
        handle,
        name,
        wallet: key.address,
        signature: await sign(signer, chain.domain, "Join", { gameId, handle }),
      });
    await claimAs(handle, way === "forged" ? house : key);
    if (way === "twice") await Promise.all([claimAs(handle), claimAs(`${handle} again`)]);
    if (way === "late") void sleep(100).then(() => call(player, "deposit"));
  }

  /** The referee's program. It notes a mail as read only after the kit has taken it. */
  let read = 0;
  async function live({ signal, mortal, allMortal }) {
    const table = await openTable({
      referee: allMortal(referee, REFEREES_CALLS),
      database: allMortal(store, ["read", "write"]),
      onEvent: mortal((...args) =>
        onEvent(...args).catch((error) => (signal.aborted ? Promise.reject(error) : world.fail(error))),
      ),
      onError: () => counts.faults++,
      signal,
      ...{ gameId, buyIn: USDC, rules: "simulation", seats, minSeats: 2, depositMs: 1_000 },
      ...(hasPing && { answerMs: PATIENCE_MS }),
      house: hasHouse ? [{ name: "HOST", player: allMortal(host, ["deposit"]) }, "BOT"] : [],
      announcement: { title: `Table ${gameId}` },
    });
    for (; read < players.length; read++) await claim(table, players[read]);
    await table.topUp();
    await (end === "cancelled" ? table.cancel("Rain.") : table.close());
    const locked = await table.locked();
    if (locked && end === "abandoned") await table.cancel("Rain.");
    if (locked && end === "won") await table.result({ winners: [locked[0].name] });
    await table.ended();
  }

  const approving = referee.events({ gameId, after: "0", signal: world.signal })[Symbol.asyncIterator]();
  void (async () => {
    for await (const { code } of approving) if (code === "awaiting_approval") await approve(person, gameId);
  })().catch((error) => world.signal.aborted || world.fail(error));

  for (;;) {
    const life = newLife(1 + Math.floor(random() * 60));
    const ending = live(life).catch((error) => (life.signal.aborted ? "killed" : Promise.reject(error)));
    const outcome = await Promise.race([life.killed, ending]);
    life.stop();
    if (outcome !== "killed") break;
    counts.kills++;
  }
  await Promise.all(deeds.values());
  return [...heard.values()];
}

async function checkTable({ chain, referee, counts }, plan, events) {
  const { gameId, players, host } = plan;
  const isOwed = (game) =>
    game.deposits.some(({ status }) => status === "held" || (status === "seated" && game.status !== "settled"));
  const game = await until(async () => {
    const game = await referee.game(gameId);
    return !isOwed(game) && game;
  }, `every deposit of game ${gameId} to go back`);
  const ofType = (type) => events.filter((event) => event.type === type);
  const story = `game ${gameId}: ${events.map(({ type, handle, reason }) => `${type} ${handle ?? ""} ${reason ?? ""}`)}`;

  expect(
    events.map(({ id }) => id),
    story,
  ).to.deep.equal(events.map((_, i) => i + 1));
  expect(
    [...ofType("paid"), ...ofType("cancelled")].map(({ type }) => type),
    story,
  ).to.deep.equal([game.status === "settled" ? "paid" : "cancelled"]);

  // Who has a seat, by the events alone.
  const seated = new Map();
  for (const event of events) {
    if (event.type === "turned_away" && ["silent", "withdrew"].includes(event.reason)) seated.delete(event.handle);
    if (event.type !== "seated") continue;
    expect(
      [...seated.values()].map(({ wallet }) => wallet),
      `seated twice in ${story}`,
    ).to.not.include(event.wallet);
    seated.set(event.handle, event);
  }
  for (const { handle, way } of players) {
    expect(
      events.some((event) => event.handle === handle),
      `${handle} heard nothing in ${story}`,
    ).to.equal(true);
    if (way === "unpaid" || way === "forged") expect(seated.has(handle), story).to.equal(false);
  }
  for (const locked of ofType("locked")) {
    expect(locked.seats, story).to.deep.equal(game.seats);
    expect(locked.seats.length).to.be.within(2, plan.seats);
    const inOrder = players.flatMap(({ handle }) => seated.get(handle) ?? []);
    const expected = inOrder.map(({ name, wallet }) => ({ name, kind: "player", wallet }));
    expect(
      locked.seats.filter(({ kind }) => kind === "player"),
      story,
    ).to.deep.equal(expected);
  }

  const staked = game.status === "settled" ? game.seats.filter(({ kind }) => kind !== "house") : [];
  const prize = (BigInt(staked.length) * USDC * 9n) / 10n;
  for (const { address } of [...players.map(({ key }) => key), host]) {
    const place = staked.findIndex(({ wallet }) => wallet === address);
    const change = place === -1 ? 0n : (place === 0 ? prize : 0n) - USDC;
    expect(await chain.balanceOf(address), `${address} in ${story}`).to.equal(1000n * USDC + change);
  }
  counts[game.status]++;
  counts.seats += seated.size;
  counts.hosts += game.seats.filter(({ kind }) => kind === "host").length;
  for (const { reason } of ofType("turned_away")) counts[reason] = (counts[reason] ?? 0) + 1;
}

export async function simulateTables(chain, oracle, { seed, tables, atOnce = 6 }) {
  const [done, failure] = [new AbortController(), Promise.withResolvers()];
  const store = sqliteStore(join(tempFolder(), "tables.sqlite"));
  const counts = { kills: 0, faults: 0, settled: 0, cancelled: 0, seats: 0, hosts: 0 };
  const [referee, person] = [refereeOf(chain, oracle), await approverOf(chain, oracle)];
  const world = { chain, referee, person, store, counts, signal: done.signal, fail: failure.reject };

  const plans = Array.from({ length: tables }, (_, i) => planOf(BigInt(i + 1), seeded(`${seed} table ${i}`)));
  for (const { players, host } of plans) await chain.fund(...players.map(({ key }) => key), host);
  async function work() {
    for (let plan; (plan = plans.shift());)
      await checkTable(world, plan, await playTable(world, plan, seeded(`${seed} kills ${plan.gameId}`)));
  }
  try {
    await Promise.race([Promise.all(Array.from({ length: atOnce }, work)), failure.promise]);
  } finally {
    done.abort();
  }
  expect(await chain.balanceOf(chain.address), "what the escrow is left with").to.equal(0n);
  store.close();
  return counts;
}
