// The routes by which a referee announces a game, and the public learns of it.
import { announcementSchema } from "../protocol/announcement.ts";
import { boardSchema, gameSchema } from "../protocol/documents.ts";
import { getBoard, takeAnnouncement } from "../service/announcements.ts";
import { envelope, gamePath, requireSameGame } from "./messages.ts";
import { depositFilters } from "./queries.ts";
import { route, STORED } from "./route.ts";

export const ANNOUNCEMENT_ROUTES = [
  route({
    name: "postAnnouncement",
    method: "POST",
    path: "/v1/games/:id/announcement",
    summary: "Say what a game is and how to join it, or update that with a higher revision.",
    params: gamePath,
    body: envelope(announcementSchema),
    answer: gameSchema,
    statuses: STORED,
    problems: ["bad_signature", "read_only", "wrong_referee", "unknown_game", "conflict"],
    async handle(service, { params, body: { message, signature } }) {
      requireSameGame(params.id, message);
      const { repeat, game } = await takeAnnouncement(service, message, signature);
      return { status: repeat ? 200 : 202, document: game };
    },
  }),
  route({
    name: "getBoard",
    method: "GET",
    path: "/status.json",
    summary: "The announced games that are on, each with its open seats and its countdown.",
    query: depositFilters,
    answer: boardSchema,
    isCostly: true,
    handle: async (service, { query }) => ({ document: await getBoard(service, query) }),
  }),
];
