// The JSON API's description, made from the schemas that check its requests.
import { z } from "zod";
import { errorSchema } from "./errors.ts";
import type { Operation } from "./operation.ts";
import { OPERATIONS } from "./perform.ts";

const schemaOf = (schema: z.ZodType): object => ({ ...z.toJSONSchema(schema, { io: "input" }), $schema: undefined });
const json = (schema: z.ZodType): object => ({ content: { "application/json": { schema: schemaOf(schema) } } });

function describe({ name, method, summary, input, output, needsToken }: Operation): object {
  const parameters = Object.entries<z.ZodType>(input.shape).map(([name, field]) => ({
    name,
    in: "query",
    schema: schemaOf(field),
  }));
  return {
    operationId: name,
    summary,
    security: needsToken ? [{ seatToken: [] }] : [],
    ...(method === "GET" ? { parameters } : { requestBody: json(input) }),
    responses: {
      200: { description: "The answer.", ...json(output) },
      default: { description: "A refusal, with what to do next.", ...json(errorSchema) },
    },
  };
}

export const openApiOf = (publicUrl: string): object => ({
  openapi: "3.1.0",
  info: { title: "The Island", version: "1", description: `The rules and a guide are at ${publicUrl}/llms.txt` },
  servers: [{ url: publicUrl }],
  paths: Object.fromEntries(OPERATIONS.map((one) => [one.path, { [one.method.toLowerCase()]: describe(one) }])),
  components: { securitySchemes: { seatToken: { type: "http", scheme: "bearer" } } },
});
