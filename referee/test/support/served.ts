// `island-referee serve` in a process of its own, with its default rules, on a clock that the test moves.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { ROOT, tempFolder } from "../../../test/support/files.ts";
import { afterTest } from "../../../test/support/lifetime.ts";
import { start } from "../../../test/support/processes.ts";
import { until } from "../../../test/support/wait.ts";
import { REFEREE_ADDRESS } from "../../practice/post-office.ts";
import { freePort } from "./ports.ts";
import { at } from "./world.ts";

const [COMMAND, HURRY] = ["bin/island-referee.js", "test/support/hurry.ts"].map((file) => join(ROOT, "referee", file));

/** It is 10:20. It resolves once the referee has a table open. */
export async function serveReferee({ stack }, { relayUrl, dkim, resolver, smtpPort }) {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "island-dkim.pem"), dkim.privateKey);
  const env = {
    CLOCK_FILE: join(cwd, "clock"),
    ISLAND_RPC_URL: stack.rpcUrl,
    ISLAND_ESCROW: stack.escrow,
    ISLAND_ORACLE_URL: stack.oracleUrl,
    ISLAND_REFEREE_KEY: stack.refereeKey,
    REFEREE_ADDRESS,
    REFEREE_FORMATS: "standard",
    REFEREE_RELAY_URL: relayUrl,
    REFEREE_DKIM_SELECTOR: dkim.selector,
    REFEREE_DNS_SERVERS: resolver.address,
    REFEREE_SMTP_HOST: "127.0.0.1",
    REFEREE_SMTP_PORT: String(smtpPort),
    REFEREE_HTTP_PORT: String(await freePort()),
    REFEREE_DATABASE: join(cwd, "referee.sqlite"),
  };
  const time = { skippedMs: 0, wrongByMs: 0 };
  function setTime(changes) {
    writeFileSync(`${env.CLOCK_FILE}.new`, JSON.stringify(Object.assign(time, changes)));
    renameSync(`${env.CLOCK_FILE}.new`, env.CLOCK_FILE);
  }
  setTime({ skippedMs: at("10:20") - Date.now() });

  const runs = [];
  const get = async (path) => (await fetch(`http://127.0.0.1:${env.REFEREE_HTTP_PORT}${path}`)).json();
  const referee = {
    ...{ env, get, time },
    isUp: false,
    /** The true time, whatever the referee's clock says. */
    now: () => Date.now() + time.skippedMs,
    pass: (ms) => setTime({ skippedMs: time.skippedMs + Math.max(ms, 0) }),
    setClockWrong: (wrongByMs) => setTime({ wrongByMs }),
    log: () => runs.map(({ stdout, stderr }) => stdout + stderr).join(""),
    pid: () => runs.at(-1).child.pid,
    command: (...args) => start(process.execPath, [COMMAND, ...args], { cwd, env }).done,
    status: async () => (await get("/status.json")).games.find(({ gameId }) => gameId === String(referee.gameId)),

    async start() {
      runs.push(start(process.execPath, ["--import", HURRY, COMMAND, "serve"], { cwd, env }));
      await runs.at(-1).printed(/the referee is listening/);
      referee.isUp = true;
    },
    kill() {
      referee.isUp = false;
      return runs.at(-1).signal("SIGKILL");
    },

    /** Whether a letter is due that has not gone out yet. */
    isWriting() {
      const database = new Database(env.REFEREE_DATABASE, { readonly: true });
      const due = database.prepare("select 1 from outbox where status = 'waiting' and at <= ?");
      const isDue = due.get(referee.now() + time.wrongByMs) !== undefined;
      database.close();
      return isDue;
    },
  };
  afterTest(referee.kill);
  await referee.start();
  const table = await until(async () => (await get("/status.json")).games.find(({ seatsOpen }) => seatsOpen === 6));
  return Object.assign(referee, { gameId: BigInt(table.gameId) });
}
