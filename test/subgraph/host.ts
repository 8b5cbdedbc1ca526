// As much of graph-node as the mapping needs: it hands logs to the built handlers, and keeps what they save.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Interface, ZeroAddress, ZeroHash } from "ethers";
import { ENTITIES } from "../support/graphql.ts";
import { memoryOf } from "./memory.ts";

const STORE_KINDS = { String: 0, Boolean: 3, Null: 5, Bytes: 6, BigInt: 7 };
const kindOf = ({ type }) => STORE_KINDS[type] ?? STORE_KINDS.String;
const fieldsOf = (entity) => ENTITIES.find(({ name }) => name === entity).fields;

/** Runs the subgraph built in `folder` over `logs`, and returns its entities as a query would spell them. */
export function runSubgraph(folder, manifest, logs) {
  const [{ source, mapping }] = manifest.dataSources;
  const module = new WebAssembly.Module(readFileSync(join(folder, mapping.file)));
  const abi = new Interface(readFileSync(join(folder, mapping.abis[0].file), "utf8"));
  const tables = Object.fromEntries(ENTITIES.map(({ name }) => [name, new Map()]));

  for (const log of logs) {
    if (log.address !== source.address || log.blockNumber < source.startBlock) continue;
    const { fragment, args } = abi.parseLog(log);
    const signature = `${fragment.name}(${fragment.inputs.map(({ indexed, type }) => (indexed ? "indexed " : "") + type)})`;
    const { handler } = mapping.eventHandlers.find(({ event }) => event === signature);

    // graph-node gives each event a new instance, so nothing but the store carries over.
    const host = {};
    const { exports } = new WebAssembly.Instance(module, importsOf(module, host));
    const memory = memoryOf(exports);
    Object.assign(host, hostFunctions(memory, tables));
    exports._start();
    exports[handler](writeEvent(memory, log, fragment.inputs, args));
  }
  const byId = (a, b) => (a.id < b.id ? -1 : 1);
  return Object.fromEntries(Object.entries(tables).map(([name, rows]) => [name, [...rows.values()].sort(byId)]));
}

function importsOf(module, host) {
  const imports = {};
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    (imports[from] ??= {})[name] = (...args) => host[name](...args);
  }
  return imports;
}

function hostFunctions(memory, tables) {
  const { read, write } = memory;
  const arithmetic = (operate) => (a, b) => write.bigint(operate(read.bigint(a), read.bigint(b)));
  return {
    abort(message, file, line) {
      throw new Error(`${message ? read.string(message) : "abort"} (${read.string(file)}:${line})`);
    },
    "bigInt.plus": arithmetic((a, b) => a + b),
    "bigInt.dividedBy": arithmetic((a, b) => a / b),
    "bigInt.mod": arithmetic((a, b) => a % b),
    "typeConversion.bigIntToString": (value) => write.string(String(read.bigint(value))),
    "typeConversion.bytesToHex": (bytes) => write.string(read.bytes(bytes)),
    "store.get"(type, id) {
      const entity = read.string(type);
      const row = tables[entity].get(read.string(id));
      return row ? writeEntity(memory, entity, row) : 0;
    },
    "store.set"(type, key, data) {
      const [entity, id] = [read.string(type), read.string(key)];
      const row = { ...tables[entity].get(id), ...readEntity(memory, entity, data) };
      for (const { name, required } of fieldsOf(entity)) {
        row[name] ??= null;
        expect(!required || row[name] !== null, `${entity} ${id} was saved without ${name}`).to.be.ok;
      }
      tables[entity].set(id, row);
    },
    "store.remove": (type, id) => void tables[read.string(type)].delete(read.string(id)),
    "store.loadRelated"(type, id, field) {
      const { entity, by } = ENTITIES.find(({ name }) => name === read.string(type)).derived[read.string(field)];
      const rows = [...tables[entity].values()].filter((row) => row[by] === read.string(id));
      return write.array(
        "ArrayEntityEntry",
        rows.map((row) => writeEntity(memory, entity, row)),
      );
    },
  };
}

function readEntity({ read }, entity, pointer) {
  const readers = {
    [STORE_KINDS.String]: read.string,
    [STORE_KINDS.Boolean]: Boolean,
    [STORE_KINDS.Bytes]: read.bytes,
    [STORE_KINDS.BigInt]: (payload) => String(read.bigint(payload)),
  };
  const entries = read.array(read.word(pointer)).map((entry) => {
    const name = read.string(read.word(entry));
    const { kind, payload } = read.tagged(read.word(entry, 1));
    if (kind === STORE_KINDS.Null) return [name, null];
    expect(kind, `the type of ${entity}.${name}`).to.equal(
      kindOf(fieldsOf(entity).find((field) => field.name === name)),
    );
    return [name, readers[kind](payload)];
  });
  return Object.fromEntries(entries);
}

function writeEntity({ write }, entity, row) {
  const writers = { Boolean: Number, Bytes: write.bytes, BigInt: write.bigint };
  const entries = fieldsOf(entity)
    .filter(({ name }) => row[name] !== null)
    .map((field) => {
      const payload = (writers[field.type] ?? write.string)(row[field.name]);
      return write.object("EntityEntry", write.string(field.name), write.tagged("StoreValue", kindOf(field), payload));
    });
  return write.object("Entity", write.array("ArrayEntityEntry", entries));
}

function writeEvent({ write }, log, inputs, args) {
  const { bytes, bigint, object } = write;
  const tagged = (kind, payload) => write.tagged("EthereumValue", kind, payload);
  const values = {
    address: (value) => tagged(0, bytes(value)),
    bytes32: (value) => tagged(1, bytes(value)),
    uint256: (value) => tagged(4, bigint(value)),
    "address[]": (list) => tagged(8, write.array("ArrayEthereumValue", [...list].map(values.address))),
  };
  const parameters = inputs.map(({ name, type }, i) => object("EventParam", write.string(name), values[type](args[i])));

  // In the order of graph-ts's classes. What a log does not tell is zero.
  const [hash, address, zero] = [bytes(ZeroHash), bytes(ZeroAddress), bigint(0)];
  const hashes = [bytes(log.blockHash), hash, hash, address, hash, hash, hash];
  const block = object(
    "Block",
    ...hashes,
    bigint(log.blockNumber),
    zero,
    zero,
    bigint(log.timestamp),
    zero,
    zero,
    0,
    0,
  );
  const identity = [bytes(log.transactionHash), bigint(log.transactionIndex)];
  const transaction = object("Transaction", ...identity, address, 0, zero, zero, zero, bytes("0x"), zero);
  const place = [bytes(log.address), bigint(log.index), bigint(log.index), 0];
  return object("Event", ...place, block, transaction, write.array("ArrayEventParam", parameters), 0);
}
