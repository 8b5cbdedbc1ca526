// A webhook's receiver.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { afterTest } from "./lifetime.ts";
import { until } from "./wait.ts";

export const SECRET = `whsec_${randomBytes(32).toString("base64")}`;
export const TOKEN = "Xk4SecretHookToken";

/** It lasts for one test. Set `answer` to a status, to "hang", or to a function from the event to one. */
export async function startReceiver() {
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const body = JSON.parse(raw);
    const answer = typeof hook.answer === "function" ? hook.answer(body) : hook.answer;
    hook.tries.push({ headers: request.headers, path: request.url, raw, body, answer });
    if (answer !== "hang") response.writeHead(answer, { location: "/elsewhere", ...hook.headers }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const hook = {
    url: `http://127.0.0.1:${server.address().port}/${TOKEN}`,
    secret: SECRET,
    answer: 204,
    headers: {},
    tries: [],
    taken: () => hook.tries.filter(({ answer }) => answer === 204).map(({ body }) => body),
    about: (gameId) => hook.taken().filter(({ data }) => data.gameId === String(gameId)),
    types: (gameId) => hook.about(gameId).map(({ type }) => type),
    /** Waits until the game has had a webhook of this type so many times, and returns the last of those. */
    got: (gameId, type, times = 1) =>
      until(
        () => hook.about(gameId).filter((event) => event.type === type)[times - 1],
        () => `${type} after ${hook.types(gameId)}`,
      ),
    stop: () => server.close().closeAllConnections(),
  };
  afterTest(hook.stop);
  return hook;
}
