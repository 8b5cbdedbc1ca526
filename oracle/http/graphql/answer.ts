// Writes the answer to a query as JSON. The library's own execution cannot pause, and cannot stop at a size.
import {
  assertObjectType,
  type FieldNode,
  getArgumentValues,
  getNamedType,
  type GraphQLLeafType,
  type GraphQLObjectType,
  type GraphQLResolveInfo,
  isLeafType,
  isNonNullType,
  type OperationDefinitionNode,
  SchemaMetaFieldDef,
  TypeMetaFieldDef,
  TypeNameMetaFieldDef,
} from "graphql";
import { takeTurnIfDue } from "../../service/turns.ts";
import { QUERY_LIMITS, refusal } from "./limits.ts";
import type { Loaded } from "./load.ts";
import { SCHEMA } from "./schema.ts";
import { type Scope, selectedBelow } from "./selections.ts";

/** A field that is asked for, with all about it that is the same for each of its parents. */
interface Slot {
  key: string;
  isRequired: boolean;
  valueIn: (source: Loaded) => unknown;
  /** How to write a value that is a leaf, or else the fields of one that is an object. */
  form: GraphQLLeafType | Slot[];
}

const META_FIELDS = new Map(
  [SchemaMetaFieldDef, TypeMetaFieldDef, TypeNameMetaFieldDef].map((field) => [field.name, field]),
);

/** So many characters are written between two chances to give way. */
const STEP = 64 * 1024;

function slotsOf(parentType: GraphQLObjectType, parents: Parameters<typeof selectedBelow>[0], scope: Scope): Slot[] {
  return [...selectedBelow(parents, scope)].map(([key, nodes]) => {
    const node = nodes[0] as FieldNode;
    const field = META_FIELDS.get(node.name.value) ?? parentType.getFields()[node.name.value];
    if (!field) throw new Error(`${parentType.name} has no field ${node.name.value}.`);
    const { name, resolve, type } = field;

    let valueIn = (source: Loaded): unknown => (field.extensions.relation ? source.related?.get(key) : source[name]);
    if (resolve) {
      // Only introspection has resolvers, and this is all that they read.
      const info = { schema: SCHEMA, parentType } as GraphQLResolveInfo;
      const args = getArgumentValues(field, node, scope.variables);
      valueIn = (source) => resolve(source, args, undefined, info);
    }
    const named = getNamedType(type);
    const form = isLeafType(named) ? named : slotsOf(assertObjectType(named), nodes, scope);
    return { key, isRequired: isNonNullType(type), valueIn, form };
  });
}

/** `operation` must be valid. Throws a refusal as soon as the answer is too large. */
export async function writeAnswer(
  operation: OperationDefinitionNode,
  scope: Scope,
  root: Loaded,
): Promise<Buffer | string> {
  let text = '{"data":';

  /** Pauses whenever `text` holds a step's worth. */
  function* write(form: Slot["form"], value: unknown): Generator<void> {
    if (value === null || value === undefined) text += "null";
    else if (Array.isArray(value)) {
      text += "[";
      for (const [i, item] of value.entries()) {
        if (i > 0) text += ",";
        yield* write(form, item);
      }
      text += "]";
    } else if (Array.isArray(form)) {
      text += "{";
      for (const slot of form) {
        const inner = slot.valueIn(value as Loaded) ?? null;
        if (inner === null && slot.isRequired) throw new Error(`The index has no value for ${slot.key}.`);
        // A key is a GraphQL name, which needs no escaping.
        text += `${slot === form[0] ? "" : ","}"${slot.key}":`;
        yield* write(slot.form, inner);
      }
      text += "}";
      if (text.length >= STEP) yield;
    } else text += JSON.stringify(form.serialize(value));
  }

  const steps = write(slotsOf(assertObjectType(SCHEMA.getQueryType()), [operation], scope), root);
  if (steps.next().done) return `${text}}`;

  const bytes = new ArrayBuffer(0, { maxByteLength: QUERY_LIMITS.answerBytes });
  try {
    do {
      append(bytes, text);
      text = "";
      await takeTurnIfDue();
    } while (!steps.next().done);
    append(bytes, `${text}}`);
    return Buffer.copyBytesFrom(new Uint8Array(bytes));
  } finally {
    // This frees its memory now. Ordinary buffers wait for a collection, and a flood of large answers leaves many.
    bytes.resize(0);
  }
}

function append(bytes: ArrayBuffer, text: string): void {
  const start = bytes.byteLength;
  const end = start + Buffer.byteLength(text);
  if (end > bytes.maxByteLength) {
    const most = `${bytes.maxByteLength / 2 ** 20} MiB`;
    throw refusal("too_large", `The answer would be larger than ${most}. Lower a \`first\`, or ask for fewer fields.`);
  }
  bytes.resize(end);
  Buffer.from(bytes, start, end - start).write(text);
}
