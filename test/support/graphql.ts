// Asking an oracle's /graphql over plain HTTP.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Kind, parse, print } from "graphql";
import { ROOT } from "./files.ts";

const types = parse(readFileSync(join(ROOT, "subgraph/schema.graphql"), "utf8")).definitions.filter(
  ({ kind }) => kind === Kind.OBJECT_TYPE_DEFINITION,
);

/** Each entity of the subgraph's schema, with the fields that it stores and the lists that it derives. */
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
  derived: Object.fromEntries(
    fields.flatMap(({ name, type, directives }) =>
      directives.map((from) => [name.value, { entity: /\w+/.exec(print(type))[0], by: from.arguments[0].value.value }]),
    ),
  ),
}));

export async function ask(oracle, query, variables) {
  const { status, body } = await oracle.post("/graphql", { query, variables });
  expect({ status, errors: body.errors }).to.deep.equal({ status: 200, errors: undefined });
  return body.data;
}

/** Every entity of every type, by the type's name, with each reference as an id. */
export async function readEntities(oracle) {
  const entities = {};
  for (const { name, plural, fields } of ENTITIES) {
    const selection = fields.map((field) => (field.isReference ? `${field.name} { id }` : field.name));
    const rows = [];
    for (let page; page?.length !== 0; rows.push(...page)) {
      const after = rows.at(-1)?.id ?? "";
      ({ page } = await ask(oracle, `{ page: ${plural}(where: { id_gt: "${after}" }) { ${selection} } }`));
    }
    expect(rows.length, `There are no ${plural}.`).to.be.above(0);
    entities[name] = rows.map((row) =>
      Object.fromEntries(Object.entries(row).map(([field, value]) => [field, value?.id ?? value])),
    );
  }
  return entities;
}
