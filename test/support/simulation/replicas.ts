// The oracle's processes: asking them, killing them, and starting them again.
import { appendFileSync } from "node:fs";
import { expect } from "chai";
import { pick } from "../faults.ts";
import { requestJson } from "../http.ts";
import { serve } from "../oracle.ts";
import { postOf, PROVIDER_KEY } from "../proxy.ts";
import { sleep, until } from "../wait.ts";

/** The longest that a kill waits for its moment. */
const AIM_MS = 1_000;

/**
 * The requests that one process has under way. A restarted one gets a few, and one more for each answer. Otherwise it
 * would check a hundred signatures, be killed before it had stored a message, and leave the next to check them again.
 * A 503 halves the number for the same reason: on a busy machine, requests would time out and come again for ever.
 */
const MOST_REQUESTS = 100;
const FEWEST_REQUESTS = 8;

export class Replicas {
  #world;
  #env;
  #logFile;
  /** A promise of each one's process. */
  #starts = [];
  #listening = new Set();
  /** The requests that wait for a process with room. */
  #line = [];

  constructor(world, env, logFile) {
    [this.#world, this.#env, this.#logFile] = [world, env, logFile];
  }

  start(count) {
    this.#starts = Array.from({ length: count }, () => this.#startOne(MOST_REQUESTS));
    return Promise.all(this.#starts);
  }

  async #startOne(room) {
    const { chain, fail, note } = this.#world;
    // A start can meet so many faults in a row that it gives up, and a supervisor would then start it again.
    const tryToStart = () => serve(chain, this.#env, { ready: false }).catch(({ message }) => void note(message));
    const oracle = await until(tryToStart, "an oracle to start");
    this.#listening.add(Object.assign(oracle, { room, underWay: 0 }));
    this.#moveLine();
    oracle.ended = oracle.running.done
      .then(({ code, stdout, stderr }) => {
        appendFileSync(this.#logFile, stdout + stderr);
        expect(code, `an oracle has ended by itself:\n${stdout.slice(-2000)}${stderr}`).to.equal("SIGKILL");
        expect((stdout + stderr).includes(PROVIDER_KEY), "the provider's key is in a log").to.equal(false);
      })
      .catch(fail);
    return oracle;
  }

  async #kill(oracle) {
    this.#listening.delete(oracle);
    await oracle.kill();
    await oracle.ended;
  }

  async stop() {
    for (const { value: oracle } of await Promise.allSettled(this.#starts)) if (oracle) await this.#kill(oracle);
  }

  #moveLine() {
    while (this.#line.length > 0) {
      const oracle = pick(
        this.#world.random,
        [...this.#listening].filter(({ room, underWay }) => underWay < room),
      );
      if (!oracle) return;
      oracle.underWay++;
      this.#line.shift()(oracle);
    }
  }

  /** Resolves with nothing where the process is killed meanwhile. */
  async #request({ path, body }) {
    const oracle = await new Promise((resolve) => {
      this.#line.push(resolve);
      this.#moveLine();
    });
    const answer = await requestJson(oracle.url + path, body && postOf(body)).catch(() => undefined);
    oracle.underWay--;
    oracle.room =
      answer?.status === 503 ? Math.max(oracle.room / 2, FEWEST_REQUESTS) : Math.min(oracle.room + 1, MOST_REQUESTS);
    this.#moveLine();
    return answer;
  }

  /** Asks a replica, again and again, until `isAnswer` takes what one says. `onWait` hears each other answer. */
  async ask({ path, body }, isAnswer, onWait = () => {}) {
    const { random, running } = this.#world;
    for (let pauseMs = 200; ;) {
      running.throwIfAborted();
      const answer = await this.#request({ path, body });
      expect(answer?.status, `${path}: ${answer?.body.detail}`).to.not.equal(500);
      if (answer && isAnswer(answer)) return answer.body;
      if (answer) {
        this.#world.counts.refusals++;
        this.#world.note(`refused: ${path}: ${answer.status} ${answer.body.detail}`);
        onWait(answer);
        pauseMs = Math.min(2 * pauseMs, 3_000);
      }
      await sleep(pauseMs * (0.5 + random()));
    }
  }

  /**
   * Spreads the kills over the games. Half fall at any moment, and half just as a transaction reaches the pool. With
   * several replicas, the others must get on with the work in the meantime.
   */
  async killNowAndThen(kills, shareDone, onKilled) {
    const { pool, random, note, counts, running } = this.#world;
    // Chance bunches them, so that some processes die in their recovery and others live long enough to raise a fee.
    const moments = Array.from({ length: kills }, () => 0.9 * random()).sort((a, b) => a - b);
    for (const moment of moments) {
      while (shareDone() <= moment) await sleep(50, undefined, { signal: running });
      const i = Math.floor(random() * this.#starts.length);
      const oracle = await this.#starts[i];
      await (random() < 0.5 ? sleep(random() * AIM_MS) : sendsTaken(pool, 1 + Math.floor(random() * 10)));
      running.throwIfAborted();
      counts.kills++;
      note(`kill: process ${oracle.running.child.pid}`);
      this.#starts[i] = this.#kill(oracle)
        .then(onKilled)
        .then(() => this.#startOne(FEWEST_REQUESTS));
      await this.#starts[i];
    }
  }
}

function sendsTaken(pool, count) {
  return new Promise((resolve) => {
    const timer = setTimeout(end, AIM_MS);
    const onTaken = () => --count === 0 && end();
    function end() {
      clearTimeout(timer);
      pool.off("taken", onTaken);
      resolve();
    }
    pool.on("taken", onTaken);
  });
}
