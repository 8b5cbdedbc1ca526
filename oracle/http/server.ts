import Fastify, { type FastifyBaseLogger, type FastifyInstance, type FastifyRequest, LogController } from "fastify";
import { parseJson } from "../protocol/fields.ts";
import { LIMITS } from "../protocol/messages.ts";
import { Problem } from "../protocol/problems.ts";
import type { Service } from "../service/context.ts";
import { addGraphql } from "./graphql/route.ts";
import { MESSAGE_ROUTES } from "./messages.ts";
import { sendProblem } from "./problems.ts";
import { QUERY_ROUTES } from "./queries.ts";
import { addRoute } from "./route.ts";

export const REST_ROUTES = [...MESSAGE_ROUTES, ...QUERY_ROUTES];

/** A client that takes longer to send its request is cut off. */
const REQUEST_TIMEOUT_MS = 10_000;

export function createServer(service: Service): FastifyInstance {
  const loggerInstance: FastifyBaseLogger = service.log;
  const server = Fastify({
    loggerInstance,
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: LIMITS.bodyBytes,
    requestTimeout: REQUEST_TIMEOUT_MS,
    http: { headersTimeout: REQUEST_TIMEOUT_MS, connectionsCheckingInterval: 1_000 },
    routerOptions: { maxParamLength: 256 },
    frameworkErrors: sendProblem,
    return503OnClosing: false,
  });

  // A signature is the only credential, so there is nothing for a content type to guard: every body is JSON.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser("*", { parseAs: "buffer" }, (_: FastifyRequest, body: Buffer) =>
    Promise.resolve(body).then((bytes) => parseJson(new TextDecoder().decode(bytes), "body")),
  );
  server.setErrorHandler(sendProblem);
  server.setNotFoundHandler(({ method }) => {
    throw new Problem("not_found", `There is no ${method} route at this path.`);
  });

  for (const definition of REST_ROUTES) addRoute(server, service, definition);
  addGraphql(server, service);
  return server;
}
