// An answer stays in memory until its client has read it, and a client need not ever do so.
import type { Socket } from "node:net";
import type { FastifyInstance } from "fastify";
import { clientOf } from "./client-of.ts";

export const MOST_UNREAD_BYTES = 32 * 1024 * 1024;
/** The system's own buffer takes a smaller answer at once. */
const SMALLEST_COUNTED = 16 * 1024;

interface Unread {
  client: string;
  socket: Socket;
  bytes: number;
}

const bytesOf = (answers: Iterable<Unread>): number => [...answers].reduce((sum, { bytes }) => sum + bytes, 0);

/** Past the limit, hangs up on the oldest answer of the client that has left the most unread. */
export function limitUnreadAnswers(server: FastifyInstance): void {
  /** Oldest first. */
  const unread = new Set<Unread>();

  function forget(socket: Socket): void {
    for (const answer of unread) if (answer.socket === socket) unread.delete(answer);
  }

  function makeRoom(): void {
    while (bytesOf(unread) > MOST_UNREAD_BYTES) {
      const byClient = [...Map.groupBy(unread, ({ client }) => client).values()];
      const [oldest] = byClient.reduce((most, answers) => (bytesOf(answers) > bytesOf(most) ? answers : most));
      const { socket } = oldest as Unread;
      socket.destroy();
      forget(socket);
    }
  }

  // An answer that waits behind another on its connection is not told when that closes.
  server.server.on("connection", (socket: Socket) => socket.once("close", () => forget(socket)));
  server.addHook("onSend", (request, reply, payload, done) => {
    const bytes = typeof payload === "string" || Buffer.isBuffer(payload) ? payload.length : 0;
    if (bytes >= SMALLEST_COUNTED && !request.socket.destroyed) {
      // Before this one counts, so that a client that reads gets an answer of any size.
      makeRoom();
      const answer = { client: clientOf(request), socket: request.socket, bytes };
      unread.add(answer);
      reply.raw.once("finish", () => unread.delete(answer));
    }
    done(null, payload);
  });
}
