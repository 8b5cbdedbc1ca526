// Whether the escrow's storage holds what its events account for, and nothing else. A mapping's keys cannot be listed, so
// all of the storage is rebuilt from the events. Its root must then be the one that the node has.
import { type Address, concat, type Hex, keccak256, pad, toHex } from "viem";
import { owedBy } from "../../games/books.ts";
import { emptyLedger, enter, type EscrowEvent } from "../../games/ledger.ts";
import { ChainError, chainErrorOf, explain } from "../../rpc/errors.ts";
import { LogWindow } from "../../rpc/log-window.ts";
import type { Link } from "../contract.ts";
import { decodeLog } from "../logs.ts";
import { readAllLogs } from "../walk.ts";
import { BytecodeMismatch, type Subject } from "./bytecode.ts";
import { storageRoot } from "./trie.ts";

const word = (value: bigint | number): Hex => toHex(value, { size: 32 });

/** EIP712 has the first two slots, and leaves them empty. In every release, the next ends in the latest `Activity`. */
const ACTIVITY = word(2);

/** Where solc puts the other variables. Release 1 has the operator beside the activity, where later ones have `owed`. */
function layoutOf(
  version: number,
): Record<"operator" | "approver" | "creditOf" | "stakeOf" | "games" | "returned", Hex> {
  const at = (offset: number): Hex => word((version === 1 ? 2 : 3) + offset);
  return { operator: at(0), approver: at(1), creditOf: at(2), stakeOf: at(3), games: at(4), returned: at(5) };
}

const STATUSES = { open: 1, locked: 2, settled: 3, cancelled: 4 };
const STAKES = { refunded: 0n, held: 1n, seated: 2n };

const entryOf = (mapping: Hex, key: Hex): Hex => keccak256(concat([pad(key), mapping]));

/** Variables that share a slot, from its low end, each with its width in bits. */
const packed = (...fields: [value: Address | bigint | number, bits: number][]): bigint =>
  fields.reduceRight((higher, [value, bits]) => (higher << BigInt(bits)) | BigInt(value), 0n);

/** Checks an escrow that was created in transaction `hash` of `block`. Returns how many calls it had had by the proof. */
export async function checkStorage(subject: Subject, hash: Hex, block: number): Promise<number> {
  const { chain, escrow } = subject;
  // The root as of the creation spares reading the history. A node that has pruned it still has today's.
  const { root, top } = await readRoot(subject, toHex(block))
    .catch(() => readRoot(subject, "latest"))
    .catch((error: unknown) => {
      const detail = `A contract created ${escrow} with a plain CREATE. Checking that takes eth_getProof, so try another provider. ${explain(error)}`;
      throw new ChainError(chainErrorOf(error)?.fault ?? "refused", detail);
    });
  const events = (await readAllLogs({ chain, escrow, window: new LogWindow(), finalizedBlock: 0 }, top)).map(decodeLog);

  // A constructor can emit any event. So the creation may have only the one that the release's constructor emits.
  const [first, ...later] = events;
  const beginsRight =
    first?.name === "Rotated" &&
    first.transactionHash === hash &&
    later.every((event) => event.transactionHash !== hash);
  const slots = beginsRight && slotsAfter(events, top, subject.release.version);
  if (slots && hasRoot([...slots], root)) return top.serial;
  throw new BytecodeMismatch(`The events of ${escrow} do not account for its state, so its storage was prepared.`);
}

/** A real node drops a slot that has gone back to zero, and anvil keeps it. Both roots stand for the same storage. */
const hasRoot = (slots: [Hex, bigint][], root: Hex): boolean =>
  storageRoot(slots.filter(([, value]) => value !== 0n)) === root || storageRoot(slots) === root;

/** The root, and the latest call as of that root. One reply has both, so they are of the same block. */
async function readRoot({ chain, escrow }: Subject, block: Hex | "latest"): Promise<{ root: Hex; top: Link }> {
  const proof = await chain.client.request({ method: "eth_getProof", params: [escrow, [ACTIVITY], block] });
  const activity = BigInt(proof?.storageProof[0]?.value ?? 0) >> 160n;
  const top = { serial: Number(BigInt.asUintN(48, activity)), block: Number(activity >> 48n) };
  if (top.serial === 0) throw new ChainError("behind", "The node shows no storage for it.");
  return { root: proof.storageHash, top };
}

/** The storage that `events` leave. Undefined where one of them spends what no event before it gave. */
function slotsAfter(events: EscrowEvent[], top: Link, version: number): Map<Hex, bigint> | undefined {
  const layout = layoutOf(version);
  const slots = new Map<Hex, bigint>();
  const ledger = emptyLedger();
  let rotations = 0;
  for (const event of events) {
    try {
      enter(ledger, event);
    } catch {
      return undefined;
    }
    if (event.name === "Rotated") {
      slots.set(layout.operator, BigInt(event.operator));
      slots.set(layout.approver, packed([event.approver, 160], [rotations++, 96]));
    }
    if (event.name === "Returned")
      slots.set(entryOf(entryOf(layout.returned, event.transferHash), word(event.transferIndex)), 1n);
    if (event.name === "Credited" || event.name === "Claimed") {
      const slot = entryOf(layout.creditOf, event.account);
      const credit = (slots.get(slot) ?? 0n) + (event.name === "Credited" ? event.amount : -event.amount);
      if (credit < 0n) return undefined;
      slots.set(slot, credit);
    }
  }

  const besideActivity = layout.operator === ACTIVITY ? (slots.get(ACTIVITY) as bigint) : owedBy(ledger).total;
  slots.set(ACTIVITY, packed([besideActivity, 160], [top.serial, 48], [top.block, 48]));
  for (const { gameId, status, seated, deadline, buyIn } of ledger.games.values()) {
    const game = packed([STATUSES[status], 8], [seated.length, 8], [deadline, 64], [buyIn, 128]);
    slots.set(entryOf(layout.games, word(gameId)), game);
  }
  for (const { gameId, wallet, status } of ledger.deposits.values())
    slots.set(entryOf(entryOf(layout.stakeOf, word(gameId)), wallet), STAKES[status]);
  return slots;
}
