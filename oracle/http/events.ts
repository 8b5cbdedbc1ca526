// GET /v1/events: the feed as server-sent events.
import type { ServerResponse } from "node:http";
import type { FastifyInstance, FastifyRequest } from "fastify";
import * as z from "zod";
import { EVENT_ID, placeOf } from "../feed/frames.ts";
import { address, decode, uint256 } from "../protocol/fields.ts";
import { Problem } from "../protocol/problems.ts";
import { explain } from "../rpc/errors.ts";
import type { Service } from "../service/context.ts";
import { clientOf } from "./client-of.ts";
import { filter, filters } from "./queries.ts";
import { described } from "./route.ts";

export const MOST_STREAMS = { inAll: 4_096, ofOneClient: 256 };

const eventId = z.string().regex(EVENT_ID, "must be the id of an event, or 0 for all of them");

const eventFilters = filters({
  gameId: filter(uint256).describe("Only this game."),
  wallet: filter(address).describe("Only this wallet's games, from its first deposit in each."),
  after: filter(eventId).describe("Go on after this event. The header Last-Event-ID takes its place."),
});

const OPTIONS = {
  ...described({
    name: "streamEvents",
    summary: "Follow every change to every game, as server-sent events.",
    query: eventFilters,
    answer: "text/event-stream",
  }),
  exposeHeadRoute: false,
};

const HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  "cache-control": "no-store, no-transform",
  // nginx would otherwise hold the events back until it has a buffer full.
  "x-accel-buffering": "no",
};

/** For a request that `isLimited` exempts, only the limit on all streams together holds. */
export function addEvents(
  server: FastifyInstance,
  service: Service,
  isLimited: (request: FastifyRequest) => boolean,
): void {
  /** The client of each open stream. */
  const open = new Map<ServerResponse, string>();
  let isClosing = false;

  function requireRoom(client: string, hasLimit: boolean): void {
    const own = hasLimit ? [...open.values()].filter((holder) => holder === client).length : 0;
    if (open.size < MOST_STREAMS.inAll && own < MOST_STREAMS.ofOneClient) return;
    const detail = `The oracle serves ${MOST_STREAMS.inAll} streams at once, and ${MOST_STREAMS.ofOneClient} to one client.`;
    throw new Problem("too_many_at_once", detail);
  }

  server.get("/v1/events", OPTIONS, async (request, reply) => {
    const { after, ...wanted } = decode(eventFilters, request.query, "query");
    // A browser that reconnects repeats its URL, and adds the header.
    const lastId = decode(filter(eventId), request.headers["last-event-id"], "Last-Event-ID") ?? after;
    const start = await service.events.findStart(lastId === undefined ? undefined : placeOf(lastId));
    const client = clientOf(request);
    requireRoom(client, isLimited(request));

    const output = reply.headers(HEADERS).hijack().raw;
    if (request.socket.destroyed || isClosing) return void output.destroy();
    output.writeHead(200, reply.getHeaders() as Record<string, string>);
    open.set(output, client);
    output.once("close", () => open.delete(output));
    await service.events
      .serve(output, wanted, start, (work) => server.gate.admit(client, work))
      .catch((error: unknown) => {
        request.log.warn({ reason: explain(error) }, "a subscriber could not catch up");
        output.destroy();
      });
  });

  server.addHook("preClose", (done) => {
    isClosing = true;
    for (const output of open.keys()) output.destroy();
    done();
  });
}
