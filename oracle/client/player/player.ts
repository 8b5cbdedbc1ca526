// A player's own transactions. They need an RPC URL and nothing else, so they work when the oracle is gone.
import { type Address, encodeFunctionData, erc20Abi, type Hex, isAddressEqual, type LocalAccount } from "viem";
import { escrowAbi, type EscrowSetup, readSetup, readStake } from "../../escrow/contract.ts";
import { balanceOf } from "../../escrow/usdc/token.ts";
import { readRestriction, requireTransferable } from "../../escrow/usdc/transferable.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import { readNoOlderThanHead } from "../../rpc/blocks.ts";
import { explain, isContractsFault } from "../../rpc/errors.ts";
import { askUntilFound } from "../../rpc/lag.ts";
import { type Join, signJoin } from "../join.ts";
import type { OracleClientOptions } from "../oracle.ts";
import { requireNotClosing } from "./closing.ts";
import { readTop } from "./find-event.ts";
import { findHoldings, type HeldDeposit, type Holdings, readCredit, readDeposit } from "./holdings.ts";
import { checkOffer, type Offer, type OfferPins, type Terms } from "./offer.ts";
import { depositByRelay } from "./relayed-deposit.ts";
import { awaitPayment, requestClaim, requestRefund } from "./relayed-exit.ts";
import { type PlayerWallet, walletOf } from "./wallet.ts";

export interface PlayerOptions extends OfferPins {
  account: LocalAccount | PlayerWallet;
  /** With it, no deposit is made for a game that the oracle is already locking or cancelling. */
  oracle?: OracleClientOptions | undefined;
}

export interface Transfer {
  amount: bigint;
  transactionHash: Hex;
}

/** In each list, a `gameId` of null stands for the wallet's credit. */
export interface Collection {
  collected: (Transfer & { gameId: bigint | null })[];
  failed: { gameId: bigint | null; amount: bigint; reason: string }[];
  /** Deposits that are still in play. */
  left: HeldDeposit[];
}

/** With `relay`, the wallet only signs, and that oracle sends the transaction. So it needs no ETH. */
export interface Relayed {
  relay?: OracleClientOptions | undefined;
}

export interface Player {
  wallet: Address;
  /** Runs every check of `deposit`, and pays nothing. */
  check(terms: Terms): Promise<Offer>;
  /** Checks the contract, the game and the wallet on chain, and then pays. It approves exactly the buy-in. */
  deposit(options: Terms & Relayed): Promise<Transfer & Offer>;
  /** Proves to a referee that whoever writes as `handle` owns this wallet. */
  signJoin(join: Join): Promise<Hex>;
  /** Takes a deposit back: one without a seat at any time, a seated one once its game is cancelled or has expired. */
  refund(gameId: bigint, options?: Relayed): Promise<Transfer>;
  /** Sends an account its credit: a payment that the token refused at the time. */
  claim(account?: Address, options?: Relayed): Promise<Transfer>;
  /** All that the escrow holds for this wallet. */
  holdings(): Promise<Holdings>;
  /** Takes back every refundable deposit, and the credit. `keepOpen` leaves those in games that are still open. */
  collect(options?: { keepOpen?: boolean | undefined } & Relayed): Promise<Collection>;
}

/** How many times, a block apart, a deposit is looked for. An earlier command may have made it a moment ago. */
const DEPOSIT_LOOKS = 6;

export function createPlayer(options: PlayerOptions): Player {
  const { chain, escrow } = options;
  const contract = { client: chain.client, address: escrow };
  const wallet = walletOf(chain, options.account);
  const { address } = wallet;

  async function check(terms: Terms, oracle = options.oracle): Promise<Offer> {
    await readNoOlderThanHead(chain);
    const offer = await checkOffer(options, terms);
    const { gameId, token, buyIn } = offer;
    const [stake, balance] = await Promise.all([
      readStake(contract, gameId, address),
      balanceOf(chain, token, address),
    ]);
    if (stake !== "none") throw new Error(`${address} has already deposited for game ${gameId}.`);
    if (balance < buyIn)
      throw new Error(`The buy-in is ${formatUsdc(buyIn)}, and ${address} has ${formatUsdc(balance)}.`);
    // A frozen wallet can still approve, and would be left with an allowance and no deposit.
    await requireTransferable(chain, { token, escrow, wallet: address }, "into the escrow", buyIn);
    await requireNotClosing(oracle, gameId);
    return offer;
  }

  async function depositByAllowance({ gameId, token, buyIn }: Offer): Promise<Hex> {
    // A wallet that sends for itself may have a paymaster.
    if (!("send" in options.account) && (await chain.client.getBalance({ address })) === 0n)
      throw new Error(
        `${address} has no ETH to pay for gas. A deposit through an oracle's relay (--relay) needs none.`,
      );
    const allowance = await chain.client.readContract({
      address: token,
      abi: erc20Abi,
      functionName: "allowance",
      args: [address, escrow],
    });
    if (allowance !== buyIn) {
      const data = encodeFunctionData({ abi: erc20Abi, functionName: "approve", args: [escrow, buyIn] });
      await wallet.send({ to: token, data });
      // A person can take minutes over a wallet's prompt.
      await requireNotClosing(options.oracle, gameId);
    }
    return wallet.send({
      to: escrow,
      data: encodeFunctionData({ abi: escrowAbi, functionName: "deposit", args: [gameId] }),
    });
  }

  /** The approval takes a block or more, so a pause or a freeze can come after the check. */
  async function nameRestriction({ token }: Offer, error: unknown): Promise<never> {
    if (!isContractsFault(error)) throw error;
    throw (await readRestriction(chain, { token, escrow, wallet: address })) ?? error;
  }

  /** The ways out check no bytecode: they risk only gas, and no check should stand between players and their money. */
  async function beginExit(): Promise<EscrowSetup> {
    await readNoOlderThanHead(chain);
    return readSetup(contract);
  }

  async function refund(gameId: bigint, { relay }: Relayed = {}): Promise<Transfer> {
    const { token } = await beginExit();
    // Before the deposit is read, since the oracle may send the refund unasked at any moment.
    const floor = relay && (await readTop(options));
    const deposit = await askUntilFound(() => readDeposit(contract, gameId, address), {
      tries: DEPOSIT_LOOKS,
      pauseMs: () => chain.network.blockMs,
    });
    if (!deposit) {
      throw new Error(
        (await readStake(contract, gameId, address)) === "seated"
          ? `Game ${gameId} is settled, and its pot has been paid out.`
          : `${address} has no deposit in game ${gameId}. It may have been refunded already.`,
      );
    }
    const { amount, refundable, deadline } = deposit;
    if (!refundable) {
      throw new Error(
        `${address} is seated in game ${gameId}. If that is not settled by ${new Date(deadline * 1000).toISOString()}, the deposit can be taken back.`,
      );
    }
    await requireTransferable(chain, { token, escrow, wallet: address }, "out of the escrow", amount);
    if (floor) {
      await requestRefund(options, wallet, gameId, relay);
      return { amount, transactionHash: await awaitPayment(options, floor, address, gameId) };
    }
    const data = encodeFunctionData({ abi: escrowAbi, functionName: "refund", args: [gameId] });
    return { amount, transactionHash: await wallet.send({ to: escrow, data }) };
  }

  async function claim(creditor = address, { relay }: Relayed = {}): Promise<Transfer> {
    if (relay && !isAddressEqual(creditor, address))
      throw new Error(`Only ${creditor} itself can ask the relay for its credit.`);
    const { token } = await beginExit();
    const floor = relay && (await readTop(options));
    const amount = await readCredit(contract, creditor);
    if (amount === 0n) throw new Error(`${creditor} has no credit to claim.`);
    await requireTransferable(chain, { token, escrow, wallet: creditor }, "out of the escrow", amount);
    if (floor) {
      await requestClaim(options, wallet, relay);
      return { amount, transactionHash: await awaitPayment(options, floor, address, null) };
    }
    const data = encodeFunctionData({ abi: escrowAbi, functionName: "claim", args: [creditor] });
    return { amount, transactionHash: await wallet.send({ to: escrow, data }) };
  }

  async function holdings(): Promise<Holdings> {
    // For its error: a wrong address is named as one.
    await beginExit();
    return findHoldings(chain, escrow, address);
  }

  return {
    wallet: address,
    check: (terms) => check(terms),
    refund,
    claim,
    holdings,
    signJoin: (join) => signJoin({ chainId: chain.network.chainId, escrow }, wallet, join),

    async deposit({ relay, ...terms }) {
      const offer = await check(terms, options.oracle ?? relay);
      const transactionHash = await (relay
        ? depositByRelay(options, wallet, offer, relay)
        : depositByAllowance(offer).catch((error: unknown) => nameRestriction(offer, error)));
      return { amount: offer.buyIn, transactionHash, ...offer };
    },

    async collect({ keepOpen = false, relay } = {}) {
      const { deposits, credit } = await holdings();
      const isLeft = ({ refundable, status }: HeldDeposit): boolean => !refundable || (keepOpen && status === "open");
      const owed = [
        ...deposits.filter((deposit) => !isLeft(deposit)),
        ...(credit > 0n ? [{ gameId: null, amount: credit }] : []),
      ];
      const collection: Collection = { collected: [], failed: [], left: deposits.filter(isLeft) };
      for (const { gameId, amount } of owed) {
        try {
          const transfer = await (gameId === null ? claim(address, { relay }) : refund(gameId, { relay }));
          collection.collected.push({ gameId, ...transfer });
        } catch (error) {
          collection.failed.push({ gameId, amount, reason: explain(error) });
        }
      }
      return collection;
    },
  };
}
