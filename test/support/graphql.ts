// Asking an oracle's /graphql over plain HTTP.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Kind, parse, print } from "graphql";
import { ROOT } from "./files.ts";

const types = parse(readFileSync(join(ROOT, "subgraph/schema.graphql"), "utf8")).definitions.filter(
  ({ kind }) => kind === Kind.OBJECT_TYPE_DEFINITION,
);

/** Each entity of the subgraph's schema, with the fields that it stores. */
export const ENTITIES = types.map(({ name, fields }) => ({
  name: name.value,
  plural: `${name.value.toLowerCase()}s`,
  fields: fields
    .filter(({ directives }) => directives.length === 0)
    .map(({ name, type }) => {
      const named = print(type).replace("!", "");
      const isReference = types.some(({ name }) => name.value === named);
      return { name: name.value, type: named, isReference, required: type.kind === Kind.NON_NULL_TYPE };
    }),
}));

export async function ask(oracle, query, variables) {
  const { status, body } = await oracle.post("/graphql", { query, variables });
  assert.deepEqual({ status, errors: body.errors }, { status: 200, errors: undefined });
  return body.data;
}

/** Every entity of every type, by the type's name, with each reference as an id. */
export async function readEntities(oracle) {
  const entities = {};
  for (const { name, plural, fields } of ENTITIES) {
    const selection = fields.map((field) => (field.isReference ? `${field.name} { id }` : field.name));
    const { rows } = await ask(oracle, `{ rows: ${plural}(first: 1000) { ${selection} } }`);
    assert.ok(rows.length > 0 && rows.length < 1000, `${rows.length} ${plural}`);
    entities[name] = rows.map((row) =>
      Object.fromEntries(Object.entries(row).map(([field, value]) => [field, value?.id ?? value])),
    );
  }
  return entities;
}
