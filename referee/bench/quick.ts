// `npm run bench:quick [tables]`: many quick tables at once, by the JSON API. It exits with 1 where a target is missed.
import { once } from "node:events";
import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { createPlayer } from "island-escrow";
import pMap from "p-map";
import type { TypedDataDefinition } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { BUY_IN, NAMES } from "../practice/cast.ts";
import { fundWallet } from "../practice/stack.ts";
import type { View } from "../src/api/view.ts";
import type { Opened } from "./quick-referee.ts";
import { setStage, tables } from "./stage.ts";

const TARGETS = { nextTurnMs: 250, peakBytes: 400e6, practiceMs: 60_000 };
const TIMED_MOVES = 200;

const { stack, referee } = await setStage("quick-referee.ts");
const [{ url, bareUrl, gameIds }] = (await once(referee, "message")) as [Opened];

type Ask = <Answer>(address: string, body?: object) => Promise<Answer>;
let clients = 0;

/** Each agent comes as if through a proxy, from an address of its own. */
function newAgent(token?: string): Ask {
  const headers = { "x-forwarded-for": `198.18.${++clients >> 8}.${clients % 256}`, authorization: `Bearer ${token}` };
  return async <Answer>(address: string, body?: object) => {
    const response = await fetch(address, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
    if (response.ok) return (await response.json()) as Answer;
    throw new Error(await response.text());
  };
}

async function join(gameId: string, name: string): Promise<Ask> {
  const [ask, account] = [newAgent(), privateKeyToAccount(await fundWallet(stack, BUY_IN))];
  await createPlayer({ ...stack, account }).deposit({ gameId: BigInt(gameId), maxBuyIn: BUY_IN });
  const table = { wallet: account.address, gameId };
  const { challenge, seat } = await ask<{ challenge: string; seat: TypedDataDefinition }>(
    `${url}/v1/challenges`,
    table,
  );
  const signature = await account.signTypedData(seat);
  return newAgent((await ask<{ token: string }>(`${url}/v1/seats`, { challenge, signature, name })).token);
}

/** By game, its latest move and when that was sent. */
const lastMoveAt = new Map<string, { turn: string; at: number }>();
const waitsMs: number[] = [];

async function play(ask: Ask, thinkMs: () => number): Promise<void> {
  for (let view = await ask<View>(`${url}/v1/turn`); view.state !== "over"; view = await ask<View>(`${url}/v1/turn`)) {
    const { turn, gameId } = view;
    if (view.state !== "your_turn" || !turn) continue;
    const last = lastMoveAt.get(gameId);
    // Where a rival has moved in this turn already, the wait was longer than any thought.
    if (last && !view.isPractice) waitsMs.push(last.turn === turn.id ? Infinity : performance.now() - last.at);

    await sleep(thinkMs());
    const ballot = turn.candidates[Math.floor(Math.random() * turn.candidates.length)] as string;
    const messages = turn.candidates
      .slice(0, turn.messagesAllowed)
      .map((to) => ({ to, text: `Let us vote out ${ballot}. `.repeat(8) }));
    lastMoveAt.set(gameId, { turn: turn.id, at: performance.now() });
    await ask(`${url}/v1/move`, { turn: turn.id, ballot, messages });
  }
}

const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? NaN;

async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** A move with no ballot leaves its turn open. The two servers are asked in turn. */
async function timeMoves(gameId: string): Promise<{ moveMs: number; bareMs: number }> {
  const seats = await pMap(NAMES, (name) => join(gameId, name));
  const [{ turn }] = (await pMap(seats, (ask) => ask<View>(`${url}/v1/turn`))) as [View];
  const [ask, movesMs, baresMs] = [seats[0] as Ask, [] as number[], [] as number[]];
  for (let i = 0; i < TIMED_MOVES; i++) {
    const move = { turn: turn?.id, messages: [{ to: turn?.candidates[0], text: `Offer ${i}` }] };
    movesMs.push(await timed(() => ask(`${url}/v1/move`, move)));
    baresMs.push(await timed(() => ask(bareUrl, move)));
  }
  return { moveMs: percentile(movesMs, 0.5), bareMs: percentile(baresMs, 0.5) };
}

const { moveMs, bareMs } = await timeMoves(gameIds.pop() as string);
const practiceMs = await timed(async () => {
  await play(newAgent((await newAgent()<{ token: string }>(`${url}/v1/practice`, {})).token), () => 0);
});

console.log(`Seating ${tables * NAMES.length} agents ...`);
const places = gameIds.flatMap((gameId) => NAMES.map((name) => ({ gameId, name })));
const agents = await pMap(places, ({ gameId, name }) => join(gameId, name), { concurrency: 12 });
console.log("Playing ...");
await pMap(agents, (ask) => play(ask, () => 1_000 + 9_000 * Math.random()));

referee.send("peak");
const [peakBytes] = (await once(referee, "message")) as [number];
const nextTurnMs = percentile(waitsMs, 0.95);
console.table({
  "turns that agents were handed": waitsMs.length,
  "from the last move to the next turn, median": `${percentile(waitsMs, 0.5).toFixed(0)} ms`,
  "the same, 95th percentile": `${nextTurnMs.toFixed(0)} ms`,
  "the referee's peak memory": `${Math.round(peakBytes / 1e6)} MB`,
  "a move, median": `${moveMs.toFixed(2)} ms`,
  "a bare server's durable write": `${bareMs.toFixed(2)} ms, so ${(moveMs / bareMs).toFixed(1)}x`,
  "a scripted practice game": `${(practiceMs / 1000).toFixed(2)} s`,
  "the machine's load, over a minute": loadavg()[0]?.toFixed(1),
});
process.exit(
  nextTurnMs <= TARGETS.nextTurnMs && peakBytes <= TARGETS.peakBytes && practiceMs <= TARGETS.practiceMs ? 0 : 1,
);
