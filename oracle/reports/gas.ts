// What the operator paid for gas. The sender's notes cover all of it, unless the key was used elsewhere or the database
// was restored. Then the notes have gaps, and the chain is asked for what lies in them, the cheapest way first.
import pMap from "p-map";
import { type Address, getAddress, type Hex, isAddressEqual, type RpcTransaction } from "viem";
import type { EscrowEvent } from "../games/ledger.ts";
import { readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { costOf } from "../rpc/cost.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { READS_AT_ONCE, readTransaction, readTransactionReceipt } from "../rpc/mined.ts";
import { readDoubtfulAttempts, type SignedAttempt } from "../store/spending.ts";
import type { Store } from "../store/store.ts";
import { CALL_NAMES, type CallName, callOfNote, purposeOf } from "./calls.ts";
import {
  addNonce,
  cutToTerm,
  type Gap,
  gapsOf,
  isIn,
  later,
  type Moment,
  momentOf,
  overlaps,
  type Run,
  sharesBlocks,
  type Span,
  type Term,
  within,
} from "./gaps.ts";
import { type Heading, readAgain, readTransactions, RECOVERING, type Transaction } from "./pages.ts";
import { Search } from "./search.ts";

export interface GasEntry {
  gameId: bigint | null;
  wallet: Address;
  wei: bigint;
  reverted: boolean;
  timestamp: number;
  blockNumber: number;
  transactionHash: Hex;
  call: CallName;
}

/** What all the transactions of one kind cost, reverted ones too. */
export interface CallCost {
  call: CallName;
  /** An address stands for a key that is not the operator's. */
  paidBy: "operator" | Address;
  transactions: number;
  wei: bigint;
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
  store: Store;
  head: Moment;
  terms: Term[];
  /** How many nonces each operator had spent by `head`. It may lack one whose notes outlast the period. */
  spent: Map<Address, number>;
}

type Mined = Omit<GasEntry, "wei">;

const OPERATOR_ONLY: EscrowEvent["name"][] = ["Opened", "Locked", "Settled", "Cancelled"];
const NOT_FOUND = "They are not in the blocks that were read. Only an archive node allows a search of every block.";

type Cost = GasEntry & { nonce: number };

const inOrder = (costs: Cost[]): GasEntry[] =>
  costs
    .toSorted((a, b) => a.blockNumber - b.blockNumber || a.nonce - b.nonce)
    .map(({ wallet, wei, gameId, reverted, timestamp, blockNumber, transactionHash, call }) => {
      return { wallet, wei, gameId, reverted, timestamp, blockNumber, transactionHash, call };
    });

/** Is shown every page in turn, and then finishes. It keeps only what the notes lack, since they can be read again. */
export class Tally {
  /** Of the costs in the period. */
  readonly sum = { wei: 0n, lastBlock: 0 };

  readonly #byCall = new Map<CallName, CallCost>();
  readonly #history: History;
  readonly #span: Span;
  /** For each operator, the nonces whose transactions are known. */
  readonly #known: Map<Address, Run[]>;
  /** The attempts that are not noted as a success, and whose events no page has shown. */
  readonly #doubtful: Map<Hex, SignedAttempt>;
  /** The costs in the period that are not those of a noted success. */
  readonly #others = new Map<Hex, Cost>();
  /** The first event of each transaction in a gap whose sender is not known yet, in the chain's order. */
  readonly #unknown = new Map<Hex, EscrowEvent>();
  /** The blocks with events in the gaps. */
  readonly #eventBlocks: Moment[] = [];
  #firstGame: Moment | undefined;

  private constructor(history: History, span: Span, doubtful: SignedAttempt[]) {
    this.#history = history;
    this.#span = span;
    this.#known = new Map(history.terms.map(({ wallet }) => [wallet, []]));
    this.#doubtful = new Map(doubtful.map((attempt) => [attempt.hash, attempt]));
  }

  static async begin(history: History, span: Span): Promise<Tally> {
    return new Tally(history, span, await history.store.read(readDoubtfulAttempts));
  }

  async takeNotes(events: EscrowEvent[], transactions: Transaction[]): Promise<void> {
    this.#firstGame ??= events.find(({ name }) => name === "Opened");
    const unpriced: [Mined, number][] = [];
    for (const { event, note } of transactions) {
      if (!note) continue;
      this.#doubtful.delete(note.hash);
      this.#know(note.sender, note.nonce, event);
      if (!this.#inPeriod(event)) continue;
      const mined = successOf(event, note.sender, callOfNote(note));
      if (note.cost === null) unpriced.push([mined, note.nonce]);
      else this.#count(BigInt(note.cost), mined);
    }
    await pMap(unpriced, ([mined, nonce]) => this.#add(mined, nonce), { concurrency: READS_AT_ONCE });
  }

  async finish(headings: Heading[]): Promise<MissingGas[]> {
    await pMap(this.#doubtful.values(), (attempt) => this.#takeRevert(attempt), { concurrency: READS_AT_ONCE });
    await this.#readGaps(headings);
    await this.#takeCallsWithoutNotes();
    return this.#fillGaps();
  }

  /** The period's costs from after one block and through another. `transactions` are those between them. */
  entries(afterBlock: number, throughBlock: number, transactions: Transaction[] = []): GasEntry[] {
    const noted = transactions.flatMap(({ event, note }) => {
      if (!note || !this.#inPeriod(event) || this.#others.has(note.hash)) return [];
      if (note.cost === null) throw new Error(RECOVERING);
      return { ...successOf(event, note.sender, callOfNote(note)), nonce: note.nonce, wei: BigInt(note.cost) };
    });
    const isBetween = ({ blockNumber }: Cost): boolean => afterBlock < blockNumber && blockNumber <= throughBlock;
    return inOrder([...noted, ...[...this.#others.values()].filter(isBetween)]);
  }

  byCall(): CallCost[] {
    return CALL_NAMES.flatMap((call) => this.#byCall.get(call) ?? []);
  }

  /** Gaps only ever shrink from here on, so no other event will be wanted. */
  async #readGaps(headings: Heading[]): Promise<void> {
    const [all, open] = [this.#allGaps(), this.#openGaps()];
    for (const heading of headings) {
      const gaps = overlaps(heading, this.#span) ? all : open;
      if (!gaps.some((gap) => sharesBlocks(gap, heading))) continue;
      const transactions = await this.#history.store.read(async (db) =>
        readTransactions(db, await readAgain(db, heading)),
      );
      const firstEvents = transactions.map(({ event }) => event);
      const [inAny, inOpen] = [new Set(within(all, firstEvents)), new Set(within(open, firstEvents))];
      for (const { event, note } of transactions) {
        const isWanted = inOpen.has(event) || (inAny.has(event) && this.#isCallInPeriod(event));
        if (isWanted && !note) this.#unknown.set(event.transactionHash, event);
        if (inOpen.has(event)) this.#eventBlocks.push(event);
      }
    }
  }

  /** Anyone may send a refund or a claim, so even a key that is not the operator's at the time may have paid. */
  async #takeCallsWithoutNotes(): Promise<void> {
    const calls = this.#unknownIn(this.#allGaps());
    await this.#lookUp(calls.filter((event) => this.#isCallInPeriod(event)));
  }

  async #fillGaps(): Promise<MissingGas[]> {
    const { chain } = this.#history;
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
        const eventBlocks = within([gap], this.#eventBlocks).map(({ blockNumber }) => blockNumber);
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

  #inPeriod(moment: Moment): boolean {
    return isIn(this.#span)(moment);
  }

  #isCallInPeriod(event: EscrowEvent): boolean {
    return this.#inPeriod(event) && event.name !== "Deposited";
  }

  #allGaps(): Gap[] {
    const { spent, head } = this.#history;
    return [...this.#known].flatMap(([wallet, known]) => gapsOf(wallet, known, spent.get(wallet) ?? Infinity, head));
  }

  /** The gaps that could hold a cost of the period. The oracle sends nothing before the escrow's first game. */
  #openGaps(): Gap[] {
    const { terms } = this.#history;
    const firstGame = this.#firstGame;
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
      const { from, nonce, input } = await readTransaction(this.#history.chain, event.transactionHash);
      const wallet = getAddress(from);
      const call = event.serial === 1 ? "deploy" : purposeOf(input).call;
      if (this.#known.has(wallet)) await this.#add(successOf(event, wallet, call), nonce);
      this.#unknown.delete(event.transactionHash);
    };
    await pMap(events, lookUp, { concurrency: READS_AT_ONCE });
  }

  async #takeRevert(attempt: SignedAttempt): Promise<void> {
    const { chain, head, spent } = this.#history;
    const { hash, sender, nonce, gameId, data, result, minedHash } = attempt;
    const isNoted = result === "reverted" && hash === minedHash;
    // A lagging node can make the sender take its own revert for a lost nonce. A backup can predate the outcome.
    const mayBeHidden = result === "displaced" || (result === null && nonce < (spent.get(sender) ?? 0));
    if (!isNoted && !mayBeHidden) return;

    const { blockNumber, cost } = isNoted ? attempt : await findHiddenRevert(chain, hash);
    if (blockNumber === null || cost === null || blockNumber > head.blockNumber) return;
    const moment = momentOf(await readBlock(chain, blockNumber));
    const game = gameId === null ? null : BigInt(gameId);
    const { call } = purposeOf(data);
    const mined = { wallet: sender, gameId: game, call, reverted: true, transactionHash: hash, ...moment };
    await this.#add(mined, nonce, BigInt(cost));
  }

  /** A transaction to another address, such as a transfer of ETH, explains its nonce and is no cost of the escrow. */
  async #takeFound({ hash, from, to, nonce, input }: RpcTransaction, moment: Moment): Promise<void> {
    const { chain, escrow } = this.#history;
    const wallet = getAddress(from);
    if (!to || !isAddressEqual(to, escrow) || !this.#inPeriod(moment)) {
      this.#know(wallet, Number(nonce), moment);
      return;
    }
    const receipt = await readTransactionReceipt(chain, hash);
    const reverted = receipt.status === "0x0";
    const mined = { wallet, ...purposeOf(input), reverted, transactionHash: hash, ...moment };
    await this.#add(mined, Number(nonce), costOf(receipt));
  }

  async #add(mined: Mined, nonce: number, cost?: bigint): Promise<void> {
    if (this.#inPeriod(mined)) {
      const wei = cost ?? costOf(await readTransactionReceipt(this.#history.chain, mined.transactionHash));
      if (!this.#others.has(mined.transactionHash)) this.#count(wei, mined);
      this.#others.set(mined.transactionHash, { ...mined, nonce, wei });
    }
    this.#know(mined.wallet, nonce, mined);
  }

  #know(wallet: Address, nonce: number, moment: Moment): void {
    const known = this.#known.get(wallet);
    if (known) addNonce(known, nonce, moment);
  }

  #count(wei: bigint, { blockNumber, call }: Mined): void {
    const before = this.#byCall.get(call) ?? { transactions: 0, wei: 0n };
    this.#byCall.set(call, { call, paidBy: "operator", transactions: before.transactions + 1, wei: before.wei + wei });
    this.sum.wei += wei;
    this.sum.lastBlock = Math.max(this.sum.lastBlock, blockNumber);
  }
}

function successOf(event: EscrowEvent, wallet: Address, call: CallName): Mined {
  const { timestamp, blockNumber, transactionHash } = event;
  const gameId = "gameId" in event ? event.gameId : null;
  return { wallet, gameId, call, reverted: false, timestamp, blockNumber, transactionHash };
}

async function findHiddenRevert({ client }: Chain, hash: Hex): Promise<Pick<SignedAttempt, "blockNumber" | "cost">> {
  const receipt = await client.request({ method: "eth_getTransactionReceipt", params: [hash] });
  if (receipt?.status !== "0x0") return { blockNumber: null, cost: null };
  return { blockNumber: Number(receipt.blockNumber), cost: String(costOf(receipt)) };
}
