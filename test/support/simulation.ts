// Waves of games against real oracle processes, which are killed at random, behind a provider that misbehaves, on a
// node with Base's chain id, pace and rules. The seed decides the games and the kinds of fault, but not how the
// processes interleave.
import { appendFileSync, cpSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { players, startChain, USDC } from "./chain.ts";
import { seeded } from "./faults.ts";
import { ROOT } from "./files.ts";
import { serveSettings } from "./oracle.ts";
import { startProxy } from "./proxy.ts";
import { checkMoney, checkOperator, checkOracle, onlyStoredBytes, readBalances } from "./simulation/checks.ts";
import { countFacts, Game, planGame } from "./simulation/game.ts";
import { arrangeAccidents, runSpells } from "./simulation/mishaps.ts";
import { Pool } from "./simulation/pool.ts";
import { Replicas } from "./simulation/replicas.ts";
import { factOf, Sequencer } from "./simulation/sequencer.ts";
import { createSigner } from "./simulation/signing.ts";
import { openStored } from "./simulation/stored.ts";
import { sleep, until } from "./wait.ts";

const PATIENCE_MS = 240_000;
/** On a busy machine every game is slow. So a game is stuck only if nothing is mined, or this many others pass it. */
const MOST_OVERTAKING = 500;
const SMALLEST_WAVE = 50;
/** A wave begins once no more than this many games are under way. */
const GAMES_BEFORE_A_WAVE = 40;
const PROGRESS_MS = 15_000;

/** A run's logs stay here unless it passes. */
const LOGS = join(ROOT, "cache/simulation");
const ANVIL_ARGS = "--order fifo --gas-limit 400000000 --prune-history 48 --transaction-block-keeper 600".split(" ");

export async function simulate({ seed, games, kills, replicas = 1, database, onProgress = () => {} }) {
  const startedAt = Date.now();
  mkdirSync(LOGS, { recursive: true });
  const folder = mkdtempSync(join(LOGS, `seed-${seed}-`));
  const chain = await startChain({ network: "base", anvilArgs: ANVIL_ARGS });
  const plans = Array.from({ length: games }, (_, i) => planGame(BigInt(i + 1), seeded(`${seed} game ${i}`)));
  // No reorg reaches back to this. Anvil refuses a transaction whose ETH comes in the same block.
  for (const { emptied } of plans) if (emptied) await chain.giveEth(emptied);
  for (const { address } of players)
    await chain.send(chain.admin, chain.usdc, "mint", address, 10n * USDC * BigInt(games));
  const balancesBefore = await readBalances(chain);
  const proxy = await startProxy(chain.url);
  const env = {
    ...serveSettings(chain),
    ...(database && { ISLAND_DATABASE: database }),
    ISLAND_RPC_URL: proxy.url,
    ISLAND_RELAY: "true",
    ISLAND_RELAY_PER_DAY: String(10 * games),
  };

  const [playing, running, failure] = [new AbortController(), new AbortController(), Promise.withResolvers()];
  const world = createWorld({ seed, chain, env, folder, playing, running, fail: failure.reject });
  const { pool, sequencer, stored, counts } = world;
  const [first, last] = [onlyStoredBytes(world), [arrangeAccidents(world, games), pool.serve, sequencer.serve]];
  const setFaults = (faults) => (proxy.faults = [first, ...faults, ...last]);

  function progress() {
    counts.rpcCalls += proxy.calls.splice(0).length;
    const seconds = Math.round((Date.now() - startedAt) / 1000);
    const messages = world.acknowledged.length;
    return {
      ...counts,
      reorgs: sequencer.reorgs,
      messages,
      transactions: pool.nextNonce,
      blocks: sequencer.blocks.length,
      seconds,
    };
  }

  async function playAndCheck() {
    setFaults([]);
    await world.replicas.start(replicas);
    // Progress is counted in events, which spreads the kills over a single wave too.
    const facts = plans.reduce((sum, plan) => sum + countFacts(plan), 0);
    // After a kill, the oracle must be the one to recover its file.
    const killing = world.replicas.killNowAndThen(kills, () => sequencer.facts.size / facts, stored.close);
    const played = Promise.all([playWaves(world, plans), killing]).finally(() => playing.abort());
    await Promise.all([played, runSpells(world, setFaults)]);
    await comeToRest(world, facts);
    await checkOperator(world, plans);
    await checkMoney(world, plans, balancesBefore);
    await checkOracle(world, plans);
    await world.replicas.stop();
  }

  await sequencer.start();
  const mining = sequencer.run(world.running).catch(world.fail);
  const reporting = setInterval(() => onProgress(progress()), PROGRESS_MS);
  try {
    await Promise.race([playAndCheck(), failure.promise]);
    rmSync(folder, { recursive: true });
    return progress();
  } catch (error) {
    running.abort();
    await world.replicas.stop();
    if (!env.ISLAND_DATABASE.startsWith("postgres://"))
      cpSync(dirname(env.ISLAND_DATABASE), folder, { recursive: true });
    // At once, since the runner holds its report until the run on the other database has ended too.
    console.error(error, JSON.stringify(progress()), `\nThe logs of seed ${seed} are in ${folder}`);
    throw error;
  } finally {
    clearInterval(reporting);
    playing.abort();
    running.abort();
    await mining;
    await stored.close();
    proxy.stop();
    await chain.stop();
  }
}

/** What the parts of a run share. */
function createWorld({ seed, chain, env, folder, playing, running, fail }) {
  const note = (text) => appendFileSync(join(folder, "chain.log"), `${Date.now()} ${text}\n`);
  const pool = new Pool(chain.escrow);
  const world = {
    chain,
    pool,
    note,
    fail,
    playing: playing.signal,
    running: running.signal,
    random: seeded(seed),
    sequencer: new Sequencer(chain, pool, note),
    signer: createSigner(chain),
    stored: openStored(env.ISLAND_DATABASE),
    acknowledged: [],
    /** What a player does once a certain call of the operator's is in the pool. */
    traps: new Map(),
    spoiledNonces: new Set(),
    counts: { games: 0, kills: 0, spells: 0, spoiled: 0, replacements: 0, verdicts: 0, refusals: 0, rpcCalls: 0 },
  };
  world.replicas = new Replicas(world, env, join(folder, "oracle.log"));

  pool.on("taken", ({ nonce, call }, replaced) => {
    const name = factOf(call.name, call.gameId, call.wallet);
    note(`pool: nonce ${nonce}, ${name}`);
    if (replaced) world.counts.replacements++;
    if (!world.traps.has(name)) return;
    world.traps.get(name)();
    world.traps.delete(name);
    world.spoiledNonces.add(nonce);
    world.counts.spoiled++;
  });
  return world;
}

async function playWaves(world, plans) {
  const { sequencer, random, counts, running, fail } = world;
  const [queue, underWay] = [[...plans], new Set()];
  let progress = { facts: 0, at: Date.now() };
  while (queue.length + underWay.size > 0) {
    const size = Math.floor(SMALLEST_WAVE * (1 + random()));
    // Too few to make a wave of their own go with the last.
    const count = queue.length < size + SMALLEST_WAVE ? queue.length : size;
    for (const plan of underWay.size <= GAMES_BEFORE_A_WAVE ? queue.splice(0, count) : []) {
      const game = new Game(world, plan);
      underWay.add(game);
      game.play().then(() => underWay.delete(game) && counts.games++, fail);
    }
    await sleep(200, undefined, { signal: running });
    if (sequencer.facts.size > progress.facts) progress = { facts: sequencer.facts.size, at: Date.now() };
    const isStuck = ({ waiting: { since, gamesDone } }) =>
      Date.now() - (counts.games - gamesDone > MOST_OVERTAKING ? since : Math.max(since, progress.at)) > PATIENCE_MS;
    const stuck = [...underWay].find(isStuck);
    if (stuck) throw new Error(`Stuck: ${stuck.waiting.what}. ${stuck.waiting.answer ?? ""}`);
  }
}

/** Waits until what the last reorg undid is mined again, and the oracle has seen it and has nothing in flight. */
async function comeToRest({ sequencer, replicas }, facts) {
  sequencer.settle();
  let status;
  async function isAtRest() {
    if (sequencer.facts.size < facts || sequencer.queue.length > 0) return false;
    const lastBlock = sequencer.blocks.findLast(({ transactions }) => transactions.length > 0).number;
    // Reading a game makes the oracle look at the chain.
    await replicas.ask({ path: "/v1/games/1" }, () => true);
    status = await replicas.ask({ path: "/v1/status" }, (answer) => answer.status === 200);
    return status.pendingTransactions === "0" && Number(status.index.block) >= lastBlock;
  }
  const what = () => `the end, with ${sequencer.facts.size} of ${facts} events and ${JSON.stringify(status)}`;
  await until(isAtRest, what, PATIENCE_MS);
}
