// AssemblyScript's objects in a mapping's memory, laid out as graph-node lays them out for API version 0.0.9.
import { getBytes, hexlify, toBeArray } from "ethers";

/** From graph-ts's `TypeId`. The module turns each into its own class id. */
const TYPE_IDS = {
  String: 0,
  ArrayBuffer: 1,
  Uint8Array: 6,
  ArrayEthereumValue: 15,
  ArrayEventParam: 19,
  ArrayEntityEntry: 21,
  EventParam: 23,
  Transaction: 24,
  Block: 25,
  EthereumValue: 30,
  StoreValue: 31,
  Event: 33,
  EntityEntry: 34,
  Entity: 36,
};

export function memoryOf(exports) {
  // Growing the memory detaches every earlier view of it.
  const view = () => Buffer.from(exports.memory.buffer);
  const word = (pointer, index = 0) => view().readUInt32LE(pointer + 4 * index);

  function allocate(type, bytes) {
    const pointer = exports.__new(bytes.length, exports.id_of_type(TYPE_IDS[type]));
    view().set(bytes, pointer);
    return pointer;
  }
  const object = (type, ...words) => allocate(type, new Uint8Array(Uint32Array.from(words).buffer));

  const write = {
    object,
    string: (text) => allocate("String", Buffer.from(text, "utf16le")),
    bytes(hex) {
      const bytes = getBytes(hex);
      const buffer = allocate("ArrayBuffer", bytes);
      return object("Uint8Array", buffer, buffer, bytes.length);
    },
    /** Little-endian two's complement. No number here is negative, so a last byte of 0 keeps the sign. */
    bigint: (value) => write.bytes(Uint8Array.of(...toBeArray(value).reverse(), 0)),
    array(type, pointers) {
      const buffer = object("ArrayBuffer", ...pointers);
      return object(type, buffer, buffer, 4 * pointers.length, pointers.length);
    },
    /** A kind, and a 64-bit payload after the padding. */
    tagged: (type, kind, payload) => object(type, kind, 0, payload, 0),
  };

  const read = {
    word,
    /** The word before an object is its size. */
    string: (pointer) => view().toString("utf16le", pointer, pointer + word(pointer, -1)),
    bytes: (pointer) => hexlify(view().subarray(word(pointer, 1), word(pointer, 1) + word(pointer, 2))),
    bigint(pointer) {
      const bytes = getBytes(read.bytes(pointer)).reverse();
      return BigInt.asIntN(8 * bytes.length, BigInt(hexlify(bytes)));
    },
    array: (pointer) => Array.from({ length: word(pointer, 3) }, (_, i) => word(word(pointer, 1), i)),
    tagged: (pointer) => ({ kind: word(pointer), payload: word(pointer, 2) }),
  };

  return { read, write };
}
