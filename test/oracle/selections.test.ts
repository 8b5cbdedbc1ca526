// A query is planned before graphql executes it, so the two must agree on which fields it asks for.
import { expect } from "chai";
import * as fc from "fast-check";
import { executeSync, getOperationAST, isAbstractType } from "graphql";
import { readDocument } from "../../oracle/http/graphql/document.ts";
import { SCHEMA } from "../../oracle/http/graphql/schema.ts";
import { selectedBelow } from "../../oracle/http/graphql/selections.ts";

const variables = { yes: true, no: false };
const condition = fc.constantFrom("true", "false", "$yes", "$no");
const directive = (name) =>
  fc.oneof(
    fc.constant(""),
    condition.map((value) => `@${name}(if: ${value})`),
  );
const directives = fc.tuple(directive("skip"), directive("include")).map((both) => both.join(" "));

const setOf = (selection) => fc.array(selection, { minLength: 1, maxLength: 3 }).map((all) => `{ ${all.join(" ")} }`);
const plain = fc
  .tuple(fc.constantFrom("id", "pot", "status", "a: id", "b: pot", "...Shared"), directives)
  .map((parts) => parts.join(" "));
const inline = (inner) =>
  fc.tuple(fc.constantFrom("...", "... on Game"), directives, setOf(inner)).map((parts) => parts.join(" "));
const selections = setOf(fc.oneof(plain, inline(fc.oneof(plain, inline(plain)))));

describe("the fields that a query selects", () => {
  it("are those that graphql answers with, in the same order", () => {
    const property = fc.property(selections, selections, (first, second) => {
      const { document, fragments, errors } = readDocument(`
        query ($yes: Boolean!, $no: Boolean!) {
          game(id: 1) ${first}
          game(id: 1) ${second}
          game(id: 1) @skip(if: $yes) @include(if: $no) { deadline ...Shared }
        }
        fragment Shared on Game { buyIn c: id }`);
      expect(errors).to.deep.equal([]);
      const rootValue = { game: { id: "1", pot: "0", buyIn: "1", status: "OPEN" } };
      const { data } = executeSync({ schema: SCHEMA, document, rootValue, variableValues: variables });

      const scope = { fragments, variables };
      const games = selectedBelow([getOperationAST(document)], scope).get("game");
      expect([...selectedBelow(games, scope).keys()]).to.deep.equal(Object.keys(data.game));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it("never depend on an object's type, since the schema has no interface or union", () => {
    expect(Object.values(SCHEMA.getTypeMap()).filter(isAbstractType)).to.deep.equal([]);
  });
});
