// Reading a request's body. A large one takes a few megabytes until it is answered, so only so many are held at once.
import type { FastifyInstance, FastifyRequest } from "fastify";
import { parseJson } from "../protocol/fields.ts";
import { Problem } from "../protocol/problems.ts";
import { clientOf } from "./client-of.ts";
import { passGate } from "./costly.ts";

/** No deposit is this large, even with the longest signature. */
const LARGE_BYTES = 32 * 1024;

export const LARGE_BODIES = {
  ofOneClient: 64,
  /** Past this many in all, only a client that holds none gets a place. So no few clients can take them all. */
  shared: 128,
  most: 160,
};

export function addBodyParser(server: FastifyInstance): void {
  /** The client of each large body that is not answered yet. */
  const held = new Map<FastifyRequest, string>();

  function hold(request: FastifyRequest): void {
    const client = clientOf(request);
    const own = [...held.values()].filter((holder) => holder === client).length;
    if (own >= LARGE_BODIES.ofOneClient || held.size >= (own > 0 ? LARGE_BODIES.shared : LARGE_BODIES.most)) {
      const detail = `The oracle holds ${held.size} bodies of over ${LARGE_BYTES / 1024} KiB already, and ${own} are this client's.`;
      throw new Problem("too_many_at_once", detail);
    }
    held.set(request, client);
  }

  // A signature is the only credential, so there is nothing for a content type to guard: every body is JSON.
  const utf8 = new TextDecoder();
  server.removeAllContentTypeParsers();
  server.addContentTypeParser("*", { parseAs: "buffer" }, async (request: FastifyRequest, body: Buffer) => {
    const parse = (): unknown => parseJson(utf8.decode(body), "body");
    if (body.length <= LARGE_BYTES) return parse();
    hold(request);
    return passGate(request, parse);
  });
  server.addHook("onSend", (request, _reply, payload, done) => {
    held.delete(request);
    done(null, payload);
  });
}
