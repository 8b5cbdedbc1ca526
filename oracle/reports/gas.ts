// What the operator paid for gas. The sender's notes cover all of it, unless the key was used elsewhere or the database
// was restored. Then the notes have gaps, and the chain is asked for what lies in them, the cheapest way first.
import pMap from "p-map";
import { type Address, decodeFunctionData, getAddress, type Hex, isAddressEqual, type RpcTransaction } from "viem";
import { escrowAbi } from "../escrow/contract.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import { readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { costOf } from "../rpc/cost.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { READS_AT_ONCE, readTransaction, readTransactionReceipt } from "../rpc/mined.ts";
import type { SignedAttempt } from "../store/spending.ts";
import {
  cutToTerm,
  type Gap,
  gapsOf,
  later,
  type Moment,
  momentOf,
  overlaps,
  type Span,
  type Term,
  within,
} from "./gaps.ts";
import { Search } from "./search.ts";

export interface GasEntry {
  gameId: bigint | null;
  wallet: Address;
  wei: bigint;
  reverted: boolean;
  timestamp: number;
  blockNumber: number;
  transactionHash: Hex;
}

/** Transactions that were not found. Each may be a call to the escrow in the period, or may be none. */
export interface MissingGas {
  wallet: Address;
  firstNonce: number;
  lastNonce: number;
  fromBlock: number;
  toBlock: number;
  reason: string;
}

export interface History {
  chain: Chain;
  escrow: Address;
  head: Moment;
  events: EscrowEvent[];
  attempts: SignedAttempt[];
  terms: Term[];
  /** How many nonces each operator had spent by `head`. It may lack one whose notes outlast the period. */
  spent: Map<Address, number>;
}

type Mined = Omit<GasEntry, "wei">;

const OPERATOR_ONLY: EscrowEvent["name"][] = ["Opened", "Locked", "Settled", "Cancelled"];
const NOT_FOUND = "They are not in the blocks that were read. Only an archive node allows a search of every block.";

export async function readGas(history: History, span: Span): Promise<{ gas: GasEntry[]; missingGas: MissingGas[] }> {
  const tally = new Tally(history, span);
  await tally.takeNotes();
  await tally.takeCallsWithoutNotes();
  const missingGas = await tally.fillGaps();
  return { gas: tally.entries(), missingGas };
}

class Tally {
  readonly #history: History;
  readonly #span: Span;
  /** The first event of each transaction whose sender is not known yet, in the chain's order. */
  readonly #unknown = new Map<Hex, EscrowEvent>();
  /** For each operator, when each of its known nonces was spent. */
  readonly #known: Map<Address, Map<number, Moment>>;
  readonly #entries = new Map<Hex, GasEntry & { nonce: number }>();

  constructor(history: History, span: Span) {
    this.#history = history;
    this.#span = span;
    this.#known = new Map(history.terms.map(({ wallet }) => [wallet, new Map<number, Moment>()]));
    for (const event of history.events)
      if (!this.#unknown.has(event.transactionHash)) this.#unknown.set(event.transactionHash, event);
  }

  entries(): GasEntry[] {
    return [...this.#entries.values()]
      .sort((a, b) => a.blockNumber - b.blockNumber || a.nonce - b.nonce)
      .map(({ wallet, wei, gameId, reverted, timestamp, blockNumber, transactionHash }) => {
        return { wallet, wei, gameId, reverted, timestamp, blockNumber, transactionHash };
      });
  }

  async takeNotes(): Promise<void> {
    const take = async (attempt: SignedAttempt): Promise<void> => {
      const { hash, sender, nonce, cost } = attempt;
      const event = this.#unknown.get(hash);
      this.#unknown.delete(hash);
      if (event) await this.#add(successOf(event, sender), nonce, cost === null ? undefined : BigInt(cost));
      else await this.#takeRevert(attempt);
    };
    await pMap(this.#history.attempts, take, { concurrency: READS_AT_ONCE });
  }

  /** Anyone may send a refund or a claim, so even a key that is not the operator's at the time may have paid. */
  async takeCallsWithoutNotes(): Promise<void> {
    const calls = this.#unknownIn(this.#allGaps());
    await this.#lookUp(calls.filter((event) => this.#inPeriod(event) && event.name !== "Deposited"));
  }

  async fillGaps(): Promise<MissingGas[]> {
    const { chain, events } = this.#history;
    const searched: Gap[] = [];
    let reason = NOT_FOUND;
    try {
      await this.#lookUp(this.#nearestCallsOutside());
      await this.#lookUp(this.#unknownIn(this.#openGaps()).filter(({ name }) => name !== "Deposited"));
      // Most deposits are players' own, so they come last, when the gaps are narrowest.
      await this.#lookUp(this.#unknownIn(this.#openGaps()));

      const search = new Search(chain, (transaction, moment) => this.#takeFound(transaction, moment));
      // Newest first, since a node that has pruned one gap's state has pruned that of all before it.
      for (const gap of this.#openGaps().sort((a, b) => b.from.blockNumber - a.from.blockNumber)) {
        const eventBlocks = within([gap], events).map(({ blockNumber }) => blockNumber);
        if ((await search.through(gap, eventBlocks)) && gap.cut) searched.push(gap);
      }
    } catch (error) {
      if (!chainErrorOf(error)) throw error;
      reason = explain(error);
    }

    const isOutsideTerm = ({ wallet, firstNonce }: Gap): boolean =>
      searched.some((gap) => gap.wallet === wallet && gap.firstNonce <= firstNonce && firstNonce <= gap.lastNonce);
    return this.#openGaps()
      .filter((gap) => !(gap.cut && isOutsideTerm(gap)))
      .map(({ wallet, firstNonce, lastNonce, from, to }) => {
        return { wallet, firstNonce, lastNonce, fromBlock: from.blockNumber, toBlock: to.blockNumber, reason };
      });
  }

  #inPeriod({ timestamp }: Moment): boolean {
    return this.#span.start <= timestamp && timestamp < this.#span.end;
  }

  #allGaps(): Gap[] {
    const { spent, head } = this.#history;
    return [...this.#known].flatMap(([wallet, known]) => gapsOf(wallet, known, spent.get(wallet) ?? Infinity, head));
  }

  /** The gaps that could hold a cost of the period. The oracle sends nothing before the escrow's first game. */
  #openGaps(): Gap[] {
    const { terms, events } = this.#history;
    const firstGame = events.find(({ name }) => name === "Opened");
    if (!firstGame) return [];
    const gaps = Map.groupBy(this.#allGaps(), ({ wallet }) => wallet);
    return terms
      .flatMap(({ wallet, from, to }) =>
        (gaps.get(wallet) ?? []).flatMap((gap) => cutToTerm(gap, { from: later(from, firstGame), to })),
      )
      .filter((gap) => overlaps(gap, this.#span));
  }

  #unknownIn(gaps: Gap[]): EscrowEvent[] {
    return within(gaps, [...this.#unknown.values()]);
  }

  /** The operator's last call before the period and its first one after. They cut the rest of history off the gaps. */
  #nearestCallsOutside(): EscrowEvent[] {
    const calls = this.#unknownIn(this.#openGaps()).filter(({ name }) => OPERATOR_ONLY.includes(name));
    const before = calls.findLast(({ timestamp }) => timestamp < this.#span.start);
    const after = calls.find(({ timestamp }) => timestamp >= this.#span.end);
    return [before, after].filter((event) => event !== undefined);
  }

  async #lookUp(events: EscrowEvent[]): Promise<void> {
    const lookUp = async (event: EscrowEvent): Promise<void> => {
      const { from, nonce } = await readTransaction(this.#history.chain, event.transactionHash);
      const wallet = getAddress(from);
      if (this.#known.has(wallet)) await this.#add(successOf(event, wallet), nonce);
      this.#unknown.delete(event.transactionHash);
    };
    await pMap(events, lookUp, { concurrency: READS_AT_ONCE });
  }

  async #takeRevert(attempt: SignedAttempt): Promise<void> {
    const { chain, head, spent } = this.#history;
    const { hash, sender, nonce, gameId, result, minedHash } = attempt;
    const isNoted = result === "reverted" && hash === minedHash;
    // A lagging node can make the sender take its own revert for a lost nonce. A backup can predate the outcome.
    const mayBeHidden = result === "displaced" || (result === null && nonce < (spent.get(sender) ?? 0));
    if (!isNoted && !mayBeHidden) return;

    const { blockNumber, cost } = isNoted ? attempt : await findHiddenRevert(chain, hash);
    if (blockNumber === null || cost === null || blockNumber > head.blockNumber) return;
    const moment = momentOf(await readBlock(chain, blockNumber));
    const game = gameId === null ? null : BigInt(gameId);
    const mined = { wallet: sender, gameId: game, reverted: true, transactionHash: hash, ...moment };
    await this.#add(mined, nonce, BigInt(cost));
  }

  /** A transaction to another address, such as a transfer of ETH, explains its nonce and is no cost of the escrow. */
  async #takeFound({ hash, from, to, nonce, input }: RpcTransaction, moment: Moment): Promise<void> {
    const { chain, escrow } = this.#history;
    const wallet = getAddress(from);
    if (!to || !isAddressEqual(to, escrow) || !this.#inPeriod(moment)) {
      this.#known.get(wallet)?.set(Number(nonce), moment);
      return;
    }
    const receipt = await readTransactionReceipt(chain, hash);
    const reverted = receipt.status === "0x0";
    const mined = { wallet, gameId: gameIdIn(input), reverted, transactionHash: hash, ...moment };
    await this.#add(mined, Number(nonce), costOf(receipt));
  }

  async #add(mined: Mined, nonce: number, cost?: bigint): Promise<void> {
    if (this.#inPeriod(mined)) {
      const wei = cost ?? costOf(await readTransactionReceipt(this.#history.chain, mined.transactionHash));
      this.#entries.set(mined.transactionHash, { ...mined, nonce, wei });
    }
    this.#known.get(mined.wallet)?.set(nonce, mined);
  }
}

function successOf(event: EscrowEvent, wallet: Address): Mined {
  const { timestamp, blockNumber, transactionHash } = event;
  const gameId = "gameId" in event ? event.gameId : null;
  return { wallet, gameId, reverted: false, timestamp, blockNumber, transactionHash };
}

async function findHiddenRevert({ client }: Chain, hash: Hex): Promise<Pick<SignedAttempt, "blockNumber" | "cost">> {
  const receipt = await client.request({ method: "eth_getTransactionReceipt", params: [hash] });
  if (receipt?.status !== "0x0") return { blockNumber: null, cost: null };
  return { blockNumber: Number(receipt.blockNumber), cost: String(costOf(receipt)) };
}

/** Every function that concerns a game takes its id first, and no other takes a number there. */
function gameIdIn(data: Hex): bigint | null {
  try {
    const [first] = decodeFunctionData({ abi: escrowAbi, data }).args ?? [];
    return typeof first === "bigint" ? first : null;
  } catch {
    return null;
  }
}
