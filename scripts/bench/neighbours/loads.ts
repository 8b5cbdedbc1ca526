// What one client can do to the oracle within every stated limit. Each load runs until its signal aborts.
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import Database from "better-sqlite3";
import { encodeMessage, type Result } from "../../../oracle/protocol/messages.ts";
import { typedData } from "../../../oracle/protocol/typed-data.ts";
import { referee, until } from "../busy/chain.ts";
import { ask, begin, expectIn } from "./ask.ts";
import { BUY_IN, LOCKED_GAME, OPEN_GAME, type Scene } from "./scene.ts";

const CLIENTS = 20;

export interface Load {
  name: string;
  seconds: number;
  /** What a "no" must hold, where it cannot be given. */
  noFails?: string;
  run: (scene: Scene, signal: AbortSignal) => Promise<void>;
}

/** Each client asks again as soon as it has its answer. */
async function crowd(signal: AbortSignal, askOnce: (client: number) => Promise<void>): Promise<void> {
  await Promise.all(
    Array.from({ length: CLIENTS }, async (_, client) => {
      while (!signal.aborted) await askOnce(client);
    }),
  );
}

/** Ten aliases of 63 characters, at the end of three lists. With 21 in the last, the answer would be 24 MB. */
function nestedQuery(last: number): Buffer {
  const aliases = Array.from({ length: 10 }, (_, i) => `${`a${i}`.padEnd(63, "x")}: id`).join(" ");
  const lists = `deposits(first: 32) { game { deposits(first: 32) { game { deposits(first: ${last}) { ${aliases} } } } } }`;
  return Buffer.from(JSON.stringify({ query: `{ game(id: ${OPEN_GAME}) { ${lists} } }` }));
}
/** The most for which the answer is given: 7 MB. */
const LARGEST_QUERY = nestedQuery(6);

async function signed({ deployment }: Scene, message: Result, signedAs = message): Promise<Buffer> {
  const signature = await referee.signTypedData(typedData(deployment, { type: "Result", message: signedAs }));
  return Buffer.from(JSON.stringify({ message: encodeMessage({ type: "Result", message }), signature }));
}

function posting(path: string, body: Buffer, expected: string): Load["run"] {
  return ({ oracle }, signal) => crowd(signal, async () => expectIn(await ask(oracle.url + path, body), expected));
}

/** The bodies are signed here, so that signing is not measured. */
export async function loadsOn(scene: Scene): Promise<Load[]> {
  const { result } = scene;
  const misplaced = await signed(scene, { ...result, gameId: OPEN_GAME });
  const forged = await signed(scene, { ...result, revision: 2 }, result);
  return [
    {
      name: "Refused queries of 24 MB",
      seconds: 10,
      run: posting("/graphql", nestedQuery(21), '"too_large"'),
    },
    {
      name: "Unread answers of 7 MB",
      seconds: 8,
      async run({ oracle }, signal) {
        const unread: IncomingMessage[] = [];
        await crowd(signal, async () => {
          const response = await begin(`${oracle.url}/graphql`, LARGEST_QUERY);
          if (Number(response.headers["content-length"]) < 6e6) throw new Error("The query was not answered.");
          unread.push(response.on("error", () => {}));
        });
        for (const response of unread) response.destroy();
      },
    },
    {
      name: "The largest Results, in the wrong status",
      seconds: 10,
      run: posting(`/v1/games/${OPEN_GAME}/result`, misplaced, '"wrong_status"'),
    },
    {
      name: "The same, badly signed",
      seconds: 8,
      run: posting(`/v1/games/${LOCKED_GAME}/result`, forged, '"bad_signature"'),
    },
    {
      name: "Reads of such a Result",
      seconds: 8,
      run({ oracle }, signal) {
        const paths = [`/${LOCKED_GAME}`, `/${LOCKED_GAME}/receipt`, ""];
        return crowd(signal, async (client) =>
          expectIn(await ask(`${oracle.url}/v1/games${paths[client % paths.length]}`), '"gameId"'),
        );
      },
    },
    {
      name: "SQLite's write lock, held",
      seconds: 10,
      // It needs a new head, which cannot be stored.
      noFails: '"database_locked"',
      async run({ database }, signal) {
        const other = new Database(database).exec("begin immediate");
        await once(signal, "abort");
        other.close();
      },
    },
    {
      name: "A webhook that hangs",
      seconds: 10,
      async run({ referee, receiver }, signal) {
        const hung = 100n;
        receiver.hangsOn.add(String(hung));
        const delays: number[] = [];
        for (let gameId = hung; !signal.aborted; gameId++) {
          await referee.open({ gameId, buyIn: BUY_IN });
          const acceptedAt = performance.now();
          await until(() => receiver.heardAt.has(String(gameId)), "a webhook");
          if (gameId > hung) delays.push((receiver.heardAt.get(String(gameId)) as number) - acceptedAt);
        }
        // The notifier has two loops, and each looks once a second.
        const slowestMs = Math.max(...delays);
        if (slowestMs > 2_500) throw new Error(`A webhook about another game took ${slowestMs} ms.`);
      },
    },
  ];
}
