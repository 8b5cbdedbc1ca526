// A REST route is data: the schemas here validate its requests, encode its answers, and describe it.
import type { FastifyInstance, RouteShorthandOptions } from "fastify";
import * as z from "zod";
import { gameSchema } from "../protocol/documents.ts";
import { decode } from "../protocol/fields.ts";
import type { ProblemCode } from "../protocol/problems.ts";
import type { Service } from "../service/context.ts";
import { answerCostly, encodeInSteps } from "./costly.ts";

/** What /openapi.json says of a route. Each one carries its own, in its `config`. */
export interface Description {
  /** What a generated client calls it. Pages and their files have none. */
  name?: string;
  summary: string;
  params?: z.ZodObject;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** The schema of a JSON answer, or the media type of any other. */
  answer: z.ZodType | string;
  /** What each status of an answer means, where there is more to say than 200. */
  statuses?: Record<number, string>;
  /** Those that are particular to this route. */
  problems?: ProblemCode[];
}

declare module "fastify" {
  interface FastifyContextConfig {
    description?: Description;
  }
}

/** The options of a route that is not added by `addRoute`. */
export const described = (description: Description): RouteShorthandOptions => ({ config: { description } });

/** The statuses of every write. */
export const STORED = { 200: "A repeat, which changes nothing.", 202: "Accepted, and on disk." };

export interface Route<
  Params extends z.ZodObject = z.ZodObject,
  Query extends z.ZodObject = z.ZodObject,
  Body extends z.ZodType = z.ZodType,
  Answer extends z.ZodType = z.ZodType,
> extends Description {
  name: string;
  method: "GET" | "POST";
  path: string;
  params?: Params;
  query?: Query;
  body?: Body;
  answer: Answer;
  /** Its answer can be large, so it passes the gate. */
  isCostly?: true;
  handle(
    service: Service,
    request: { params: z.output<Params>; query: z.output<Query>; body: z.output<Body> },
  ): Promise<{ status?: number; document: z.output<Answer> }>;
}

/** Infers a handler's types from its route's schemas. */
export function route<
  Params extends z.ZodObject,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Answer extends z.ZodType,
>(definition: Route<Params, Query, Body, Answer>): Route {
  return definition;
}

export function addRoute(server: FastifyInstance, service: Service, definition: Route): void {
  const { method, path, params, query, body, answer, isCostly } = definition;
  server.route({
    method,
    url: path,
    config: { description: definition },
    async handler(request, reply) {
      const given = {
        params: params ? decode(params, request.params, "path") : {},
        query: query ? decode(query, request.query, "query") : {},
        body: body && decode(body, request.body),
      };
      if (isCostly) {
        return answerCostly(service, request, async () => {
          const { status = 200, document } = await definition.handle(service, given);
          reply.status(status);
          return encodeInSteps(server.gate, answer, document);
        });
      }
      const { status = 200, document } = await definition.handle(service, given);
      // A game is small, unless it holds a large Result.
      if (answer === gameSchema) await server.gate.nextStep();
      return reply.status(status).send(z.encode(answer, document));
    },
  });
}
