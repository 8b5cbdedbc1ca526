// A REST route is data: the schemas here validate its requests, encode its answers, and describe it.
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { decode } from "../protocol/fields.ts";
import type { ProblemCode } from "../protocol/problems.ts";
import type { Service } from "../service/context.ts";

export interface Route<
  Params extends z.ZodObject = z.ZodObject,
  Query extends z.ZodObject = z.ZodObject,
  Body extends z.ZodType = z.ZodType,
  Answer extends z.ZodType = z.ZodType,
> {
  method: "GET" | "POST";
  path: string;
  summary: string;
  params?: Params;
  query?: Query;
  body?: Body;
  answer: Answer;
  /** Those that are particular to this route. */
  problems?: ProblemCode[];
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
  const { method, path, params, query, body, answer } = definition;
  server.route({
    method,
    url: path,
    async handler(request, reply) {
      const { status = 200, document } = await definition.handle(service, {
        params: params ? decode(params, request.params, "path") : {},
        query: query ? decode(query, request.query, "query") : {},
        body: body && decode(body, request.body),
      });
      return reply.status(status).send(z.encode(answer, document));
    },
  });
}
