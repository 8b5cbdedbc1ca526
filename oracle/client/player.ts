// A player's own transactions. They need an RPC URL and nothing else, so they work when the oracle is gone.
import { type Address, encodeFunctionData, erc20Abi, type Hex, type LocalAccount } from "viem";
import { escrowAbi, readGame, readSetup, readStake } from "../chain/escrow.ts";
import type { Chain } from "../chain/rpc.ts";
import { balanceOf, requireUsdc } from "../chain/token.ts";
import { transact } from "../chain/transact.ts";
import { formatUsdc } from "../protocol/amounts.ts";

export interface PlayerOptions {
  chain: Chain;
  escrow: Address;
  account: LocalAccount;
}

export interface Transfer {
  amount: bigint;
  transactionHash: Hex;
}

export interface Player {
  /** Pays the buy-in of an open game, unless it is more than `maxBuyIn`. It approves exactly that amount. */
  deposit(options: { gameId: bigint; maxBuyIn: bigint }): Promise<Transfer>;
  /** Takes a deposit back: one without a seat at any time, a seated one once its game is cancelled or has expired. */
  refund(gameId: bigint): Promise<Transfer>;
  /** Sends an account its credit: a payment that the token refused at the time. */
  claim(account?: Address): Promise<Transfer>;
}

export function createPlayer({ chain, escrow: address, account }: PlayerOptions): Player {
  const { client } = chain;
  const escrow = { client, address };
  const wallet = account.address;
  const send = async (to: Address, data: Hex): Promise<Hex> =>
    (await transact(chain, account, { to, data })).transactionHash;

  return {
    async deposit({ gameId, maxBuyIn }) {
      const { token } = await readSetup(escrow);
      await requireUsdc(chain, token);
      const [{ status, buyIn }, stake, balance] = await Promise.all([
        readGame(escrow, gameId),
        readStake(escrow, gameId, wallet),
        balanceOf(chain, token, wallet),
      ]);
      if (status !== "open")
        throw new Error(
          status === "none" ? `There is no game ${gameId}.` : `Game ${gameId} is ${status}, and takes no deposits.`,
        );
      if (buyIn > maxBuyIn)
        throw new Error(`The buy-in is ${formatUsdc(buyIn)}, more than your maximum of ${formatUsdc(maxBuyIn)}.`);
      if (stake !== "none") throw new Error(`${wallet} has already deposited for game ${gameId}.`);
      if (balance < buyIn)
        throw new Error(`The buy-in is ${formatUsdc(buyIn)}, and ${wallet} has ${formatUsdc(balance)}.`);

      await send(token, encodeFunctionData({ abi: erc20Abi, functionName: "approve", args: [address, buyIn] }));
      return {
        amount: buyIn,
        transactionHash: await send(
          address,
          encodeFunctionData({ abi: escrowAbi, functionName: "deposit", args: [gameId] }),
        ),
      };
    },

    async refund(gameId) {
      const [{ status, buyIn, deadline }, stake] = await Promise.all([
        readGame(escrow, gameId),
        readStake(escrow, gameId, wallet),
      ]);
      if (stake === "none")
        throw new Error(`${wallet} has no deposit in game ${gameId}. It may have been refunded already.`);
      if (stake === "seated" && status === "settled")
        throw new Error(`Game ${gameId} is settled, and its pot has been paid out.`);
      if (stake === "seated" && status === "locked") {
        throw new Error(
          `${wallet} is seated in game ${gameId}. If that is not settled by ${new Date(deadline * 1000).toISOString()}, the deposit can be taken back.`,
        );
      }
      return {
        amount: buyIn,
        transactionHash: await send(
          address,
          encodeFunctionData({ abi: escrowAbi, functionName: "refund", args: [gameId] }),
        ),
      };
    },

    async claim(creditor = wallet) {
      const amount = await client.readContract({ address, abi: escrowAbi, functionName: "creditOf", args: [creditor] });
      if (amount === 0n) throw new Error(`${creditor} has no credit to claim.`);
      return {
        amount,
        transactionHash: await send(
          address,
          encodeFunctionData({ abi: escrowAbi, functionName: "claim", args: [creditor] }),
        ),
      };
    },
  };
}
