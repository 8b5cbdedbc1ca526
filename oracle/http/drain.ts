// A server that is closing waits for every connection, and Node stops timing requests out at that very moment. So
// one client that never finishes its request could hold up a shutdown for ever.
import type { ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { FastifyInstance } from "fastify";

/** How long an answer that is under way may still take. */
const GRACE_MS = 10_000;
const SWEEP_MS = 50;

/** On close, answers the requests that have arrived whole, and hangs up on everyone else. */
export function drainOnClose(server: FastifyInstance): void {
  const sockets = new Set<Socket>();
  const responses = new WeakMap<Socket, ServerResponse>();
  server.server.on("connection", (socket: Socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  server.server.on("request", ({ socket }, response: ServerResponse) => responses.set(socket, response));

  function sweep(giveUpAt: number): void {
    for (const socket of sockets) {
      const response = responses.get(socket);
      const isOwedAnswer = response?.req.complete && !response.writableFinished;
      if (!isOwedAnswer || Date.now() > giveUpAt) socket.destroy();
    }
  }

  let sweeping: NodeJS.Timeout | undefined;
  server.addHook("preClose", (done) => {
    sweeping = setInterval(sweep, SWEEP_MS, Date.now() + GRACE_MS);
    done();
  });
  server.addHook("onClose", (_, done) => {
    clearInterval(sweeping);
    done();
  });
}
