import cors from "@fastify/cors";
import Fastify, { type FastifyBaseLogger, type FastifyInstance, LogController } from "fastify";
import type { Watch } from "../monitor/watch.ts";
import { LIMITS } from "../protocol/messages.ts";
import type { Service } from "../service/context.ts";
import { ANNOUNCEMENT_ROUTES } from "./announcements.ts";
import { COMMITMENT_ROUTE } from "./commitments.ts";
import { addBodyParser } from "./bodies.ts";
import { DEPOSIT_ROUTES } from "./deposits.ts";
import { drainOnClose } from "./drain.ts";
import { addEvents } from "./events.ts";
import { Gate } from "./gate.ts";
import { addGraphql } from "./graphql/route.ts";
import { addLlmsTxt } from "./llms.ts";
import { addMcp } from "./mcp/route.ts";
import { MESSAGE_ROUTES } from "./messages.ts";
import { addMetrics } from "./metrics.ts";
import { addOpenApi } from "./openapi.ts";
import { addPages } from "./pages.ts";
import { sendProblem } from "./problems.ts";
import { QUERY_ROUTES } from "./queries.ts";
import { addRateLimit, passChecker } from "./rate-limit.ts";
import { RETURN_ROUTES } from "./returns.ts";
import { addRoute } from "./route.ts";
import { limitUnreadAnswers } from "./unread-answers.ts";
import { WALLET_ROUTES } from "./wallets.ts";

const REST_ROUTES = [
  ...MESSAGE_ROUTES,
  ...ANNOUNCEMENT_ROUTES,
  COMMITMENT_ROUTE,
  ...QUERY_ROUTES,
  ...DEPOSIT_ROUTES,
  ...WALLET_ROUTES,
  ...RETURN_ROUTES,
];

/** A client that takes longer to send its request is cut off. */
const REQUEST_TIMEOUT_MS = 10_000;
/** So is one that has stopped reading its answer for this long. */
const SILENCE_MS = 120_000;

/** Zod checks every request and answer. Without this, Fastify would load Ajv for nothing. */
function noCompiler(): never {
  throw new Error("A route here takes Zod schemas, through addRoute or described.");
}

export interface ServerOptions {
  watch: Watch;
  /** Requests a minute for one client, or 0 for no limit. */
  rateLimit: number;
  /** A client that shows this has no limit. */
  rateLimitPass: string | undefined;
  /** How many reverse proxies stand in front. */
  trustProxy: number;
  /** The sites, beside the oracle's own, whose pages may call /mcp. */
  mcpOrigins: string[];
}

export function createServer(service: Service, options: ServerOptions): FastifyInstance {
  const { watch, rateLimit, trustProxy, mcpOrigins } = options;
  const loggerInstance: FastifyBaseLogger = service.log;
  const server = Fastify({
    loggerInstance,
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: LIMITS.bodyBytes,
    requestTimeout: REQUEST_TIMEOUT_MS,
    connectionTimeout: SILENCE_MS,
    // Each proxy appends its peer to X-Forwarded-For, so whatever a client wrote there lies beyond the last hop.
    trustProxy: trustProxy > 0 && ((_, hop) => hop < trustProxy),
    http: { headersTimeout: REQUEST_TIMEOUT_MS, connectionsCheckingInterval: 1_000 },
    routerOptions: { maxParamLength: 256 },
    frameworkErrors: sendProblem,
    return503OnClosing: false,
    schemaController: { compilersFactory: { buildValidator: noCompiler, buildSerializer: noCompiler } },
  });

  server.decorate("gate", new Gate());
  addBodyParser(server);
  server.setErrorHandler(sendProblem);

  // Reads are public and writes are signed, so any site may call: a page that is hosted elsewhere has to. This comes
  // before the limit, so that such a page can read a refusal too.
  void server.register(cors, { methods: ["GET", "POST"], exposedHeaders: ["retry-after"], maxAge: 7_200 });
  // Without this, a browser's Back button shows a game as it was. The pages and their files set their own.
  server.addHook("onRequest", (_, reply, done) => {
    reply.header("cache-control", "no-store");
    done();
  });
  const hasPass = passChecker(options.rateLimitPass);
  if (rateLimit > 0) addRateLimit(server, rateLimit, hasPass);
  limitUnreadAnswers(server);
  drainOnClose(server);

  // First, since it describes the routes that are added after it.
  addOpenApi(server, service);
  addMetrics(server, service, watch);
  for (const definition of REST_ROUTES) addRoute(server, service, definition);
  addEvents(server, service, (request) => rateLimit > 0 && !hasPass(request));
  addGraphql(server, service);
  addMcp(server, service, mcpOrigins);
  addLlmsTxt(server, service);
  // With the answer to every path that has no route.
  addPages(server, service);
  return server;
}
