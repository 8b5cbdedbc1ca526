// Who turns a step into a transaction: the oracle on either database, or plain viem. Each has a chain of its own.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { LocalAccount } from "viem";
import { createOracleClient } from "../../../oracle/client/index.ts";
import { type Running, startOracle } from "../contenders.ts";
import { postJson } from "../provider.ts";
import { type Postgres, startPostgres } from "../support.ts";
import { type BusyChain, OPERATOR_KEY, referee, startChain, until } from "./chain.ts";
import { type Stage, STAGES, type Step, type Steps } from "./steps.ts";

export const NAMES = { viem: "plain viem", sqlite: "SQLite", postgres: "PostgreSQL, two replicas" };
export type SenderName = keyof typeof NAMES;

export interface Sender {
  name: SenderName;
  chain: BusyChain;
  /** Resolves once the request is answered. */
  take: (step: Step) => Promise<void>;
  /** Whether it has done with every transaction that it sent. */
  isIdle: () => Promise<boolean>;
  stop: () => Promise<void>;
}

type Started = Omit<Sender, "name" | "chain">;

async function startViem({ url, escrow }: BusyChain): Promise<Started> {
  const child = fork(join(import.meta.dirname, "plain-viem.ts"), [url, escrow, OPERATOR_KEY], {
    execArgv: [],
    serialization: "advanced",
  });
  child.on("exit", (code) => {
    if (code !== null) throw new Error("The baseline has failed.");
  });
  await once(child, "message");
  const answers: (() => void)[] = [];
  child.on("message", (id: number) => answers[id]?.());
  return {
    take: ({ call }) =>
      new Promise((resolve) => (call ? child.send({ id: answers.push(resolve) - 1, call }) : resolve())),
    isIdle: () => Promise.resolve(true),
    stop: () => Promise.resolve(void child.kill("SIGKILL")),
  };
}

async function startReplicas(chain: BusyChain, postgres?: Postgres): Promise<Started> {
  const { ISLAND_MAX_IN_FLIGHT, NODE_OPTIONS } = process.env;
  const env = {
    ISLAND_NETWORK: "base",
    ISLAND_OPERATOR_KEY: OPERATOR_KEY,
    ISLAND_REFEREES: referee.address,
    ISLAND_RELAY: "true",
    ISLAND_RELAY_PER_DAY: "100000",
    ...(postgres && { ISLAND_DATABASE: await postgres.newDatabase() }),
    ...(ISLAND_MAX_IN_FLIGHT && { ISLAND_MAX_IN_FLIGHT }),
    ...(NODE_OPTIONS && { NODE_OPTIONS }),
  };
  const replicas = await Promise.all(Array.from({ length: postgres ? 2 : 1 }, () => startOracle(chain, env)));
  let turn = 0;
  return {
    async take({ path, body }) {
      const { url } = replicas[turn++ % replicas.length] as Running;
      const answer = await postJson(url + path, body);
      if (answer.status !== 202) throw new Error(`${path} was answered with ${answer.status}: ${answer.body}`);
    },
    // Unlike a game, the status is read with no call to the chain.
    isIdle: async () => (await createOracleClient(replicas[0] as Running).status()).pendingTransactions === 0,
    async stop() {
      await Promise.all(replicas.map((replica) => replica.stop()));
      await postgres?.stop();
    },
  };
}

export async function startSender(name: SenderName, players: LocalAccount[]): Promise<Sender> {
  const chain = await startChain(players.map(({ address }) => address));
  const postgres = name === "postgres" ? await startPostgres() : undefined;
  const running = await (name === "viem" ? startViem(chain) : startReplicas(chain, postgres));
  return { ...running, name, chain, stop: () => running.stop().then(chain.stop) };
}

const countMined = ({ blocks }: BusyChain): number => blocks.flatMap(({ transactions }) => transactions).length;

/** Runs `send`, and waits until `count` more transactions are mined and the sender has done with them. */
export async function mined(sender: Sender, count: number, send: () => Promise<unknown>): Promise<void> {
  const wanted = countMined(sender.chain) + count;
  await send();
  await until(() => countMined(sender.chain) >= wanted, `${count} transactions of ${NAMES[sender.name]}`);
  await until(sender.isIdle, `${NAMES[sender.name]} to be idle`);
}

/** Takes the steps all at once, with nothing measured. */
export const play = (sender: Sender, steps: Step[]): Promise<void> =>
  mined(sender, steps.filter(({ call }) => call).length, () => Promise.all(steps.map(sender.take)));

/** Plays every stage before `end`. */
export async function playUpTo(sender: Sender, steps: Steps, end: Stage): Promise<void> {
  for (const stage of STAGES.slice(0, STAGES.indexOf(end))) await play(sender, steps[stage]);
}
