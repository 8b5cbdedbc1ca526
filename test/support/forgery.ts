// Constructors that return the release's very code, after doing something of their own.
import { AbiCoder, concat, dataLength, id, keccak256, toBeHex } from "ethers";
import { escrowBytecode } from "../../oracle/protocol/generated/escrow.ts";

const [STOP, POP, MSTORE, SSTORE, JUMP, GAS, JUMPDEST, CALL] = ["00", "50", "52", "55", "56", "5a", "5b", "f1"];
const push = (bytes, value) => (0x5f + bytes).toString(16) + toBeHex(value, bytes).slice(2);
const words = (...values) => values.map((value) => push(32, value)).join("");

export const constructorArguments = (...addresses) =>
  AbiCoder.defaultAbiCoder().encode(Array(4).fill("address"), addresses);

/** Instructions that write a credit into the escrow's storage, and count it as owed. */
export const credit = (account, amount) =>
  words(amount, keccak256(concat([toBeHex(account, 32), toBeHex(5, 32)]))) + SSTORE + words(amount, 2) + SSTORE;

/** Instructions that let `spender` take the escrow's tokens. They leave its storage alone. */
export function allowance(token, spender) {
  const call = [id("approve(address,uint256)").slice(0, 10), spender, 2n ** 255n];
  const stored = call.map((word, i) => words(word, 0x400 + 32 * i) + MSTORE).join("");
  return stored + words(0, 0, 68, 0x400 + 28, 0, token) + GAS + CALL + POP;
}

/** Instructions that log the constructor's event, then a game 7 with a deposit in it, and store just what those say. */
export function unpaidDeposit(wallet, operator, approver) {
  const [buyIn, deadline] = [1_000_000n, 2n ** 40n];
  const entry = (mapping, key) => keccak256(concat([toBeHex(key, 32), toBeHex(mapping, 32)]));
  function log(signature, topics, data) {
    const stored = data.map((word, i) => words(word, 0x400 + 32 * i) + MSTORE).join("");
    const LOG = (0xa1 + topics.length).toString(16);
    return stored + words(...topics.toReversed(), id(signature), 32 * data.length, 0x400) + LOG;
  }
  return [
    log("Rotated(address,address)", [operator, approver], []),
    log("Opened(uint256,address,uint256,uint256)", [7, wallet], [buyIn, deadline]),
    log("Deposited(uint256,address,uint256)", [7, wallet], [buyIn]),
    words(1n | (deadline << 16n) | (buyIn << 80n), entry(7, 7)) + SSTORE,
    words(1, entry(entry(6, 7), wallet)) + SSTORE,
    words(buyIn, 2) + SSTORE,
    // The genuine constructor logs its event too, which reads as a rotation.
    words(1n << 160n, 4) + SSTORE,
  ].join("");
}

/** The genuine creation code, whose first six bytes become a jump to a detour through `instructions`. */
export function forgedCreationCode(instructions) {
  const [opening, rest] = [escrowBytecode.slice(2, 14), escrowBytecode.slice(14)];
  // The padding ends any PUSH that the metadata's bytes seem to begin.
  const detour = STOP.repeat(32) + JUMPDEST + opening + instructions + push(1, 5) + JUMP;
  const end = dataLength(escrowBytecode);
  const argumentsMoved = rest.replaceAll(push(2, end), push(2, end + detour.length / 2));
  return `0x${push(2, end + 32)}${JUMP}${STOP}${JUMPDEST}${argumentsMoved}${detour}`;
}
