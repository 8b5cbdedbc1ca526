// A node with a history of deposits on it.
import { artifacts } from "hardhat";
import {
  type Abi,
  type Address,
  createTestClient,
  encodeAbiParameters,
  encodeFunctionData,
  getAddress,
  type Hex,
  http,
  keccak256,
  type LocalAccount,
  parseEther,
  publicActions,
  toHex,
} from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { type LocalNode, startAnvil } from "../../oracle/demo/anvil.ts";
import { escrowAbi } from "../../oracle/escrow/contract.ts";
import { splitPot } from "../../oracle/rules/payout.ts";
import { type Deployment, typedData } from "../../oracle/protocol/typed-data.ts";
import { connect } from "../../oracle/rpc/connection.ts";
import { transact } from "../../oracle/rpc/transact.ts";
import { sized } from "./size.ts";

export const SEATS = 10;
export const DEPOSITS = sized(20_000, 500);
const GAS_LIMIT = 60_000_000n;
const CALL_GAS = 100_000n;
/** For a call that goes through all of a game's seats. */
const ENDING_GAS = 400_000n;
const BUY_IN = 1_000_000n;
const FEE = 10n ** 10n;
/** Ponder says that it is ready before it has indexed the last 30 blocks, so a history ends in empty ones. */
const TAIL_BLOCKS = 32;

export interface History extends LocalNode {
  escrow: Address;
  games: number;
  blocks: number;
  /** Those with a call of the escrow in them. */
  activeBlocks: number;
  /** Settles and refunds the games by turns. It is not for a packed history. */
  endGames: () => Promise<void>;
}

export interface Shape {
  deposits: number;
  gamesPerBlock: number;
  /** All of a block's calls are one transaction. Otherwise each is its own, as in use. */
  packed?: boolean;
  /** Empty blocks after each of those with activity. */
  quietBlocks?: number;
  forPonder?: boolean;
}

/** As in Crowd.sol. */
function walletOf(gameId: number, seat: number): Address {
  const hash = keccak256(
    encodeAbiParameters([{ type: "uint256" }, { type: "uint256" }], [BigInt(gameId), BigInt(seat)]),
  );
  return getAddress(`0x${hash.slice(-40)}`);
}

function callsOf(gameId: number, referee: Address): Hex[] {
  const id = BigInt(gameId);
  return [
    encodeFunctionData({ abi: escrowAbi, functionName: "open", args: [id, BUY_IN, referee] }),
    ...Array.from({ length: SEATS }, (_, seat) =>
      encodeFunctionData({
        abi: escrowAbi,
        functionName: "depositWithAuthorization",
        args: [id, walletOf(gameId, seat), 0n, "0x"],
      }),
    ),
  ];
}

/** The calls that end a game. One with an even id is settled, and one with an odd id is refunded. */
async function endingOf(gameId: number, deployment: Deployment, approver: LocalAccount): Promise<Hex[]> {
  const id = BigInt(gameId);
  const wallets = Array.from({ length: SEATS }, (_, seat) => walletOf(gameId, seat));
  if (gameId % 2 === 1) {
    return [
      encodeFunctionData({ abi: escrowAbi, functionName: "cancel", args: [id] }),
      encodeFunctionData({ abi: escrowAbi, functionName: "refundFor", args: [id, wallets] }),
    ];
  }
  const winners = wallets.slice(0, 1);
  const resultHash = keccak256(toHex(id));
  const message = { gameId: id, winners, ...splitPot(BUY_IN * BigInt(SEATS)), resultHash };
  const approval = await approver.signTypedData(typedData(deployment, { type: "Settlement", message }));
  return [
    encodeFunctionData({ abi: escrowAbi, functionName: "lock", args: [id, wallets] }),
    encodeFunctionData({ abi: escrowAbi, functionName: "settle", args: [id, winners, resultHash, approval] }),
  ];
}

export async function writeHistory(shape: Shape): Promise<History> {
  const { deposits, gamesPerBlock, packed, quietBlocks = 0, forPonder } = shape;
  const games = deposits / SEATS;
  const node = await startAnvil(["--prune-history", "--gas-limit", String(GAS_LIMIT)]);
  const chain = await connect({ rpcUrls: [node.url] });
  // Anvil hashes its whole state for each block, which soon takes longer than the oracle's connection will wait.
  const anvil = createTestClient({ mode: "anvil", transport: http(node.url, { timeout: 0 }) }).extend(publicActions);
  const account = privateKeyToAccount(generatePrivateKey());
  await anvil.setBalance({ address: account.address, value: parseEther("1000") });

  const { abi, bytecode } = (await artifacts.readArtifact("PayingCrowd")) as { abi: Abi; bytecode: Hex };
  const crowd = (await transact(chain, account, { data: bytecode })).contractAddress as Address;
  const escrow = (await chain.client.readContract({ address: crowd, abi, functionName: "escrow" })) as Address;

  async function playPacked(first: number): Promise<void> {
    const data = encodeFunctionData({ abi, functionName: "play", args: [first, gamesPerBlock, SEATS] });
    const nonce = 1 + first / gamesPerBlock;
    const call = { chainId: chain.network.chainId, to: crowd, data, nonce, gas: GAS_LIMIT, maxFeePerGas: FEE };
    await anvil.sendRawTransactionSync({
      serializedTransaction: await account.signTransaction(call),
      throwOnReceiptRevert: true,
    });
  }

  /** The node sends these in the operator's name, which saves signing them. */
  async function mineBlock(
    first: number,
    callsOfGame: (gameId: number) => Hex[] | Promise<Hex[]>,
    gas: bigint,
  ): Promise<void> {
    let nonce = await anvil.getTransactionCount({ address: crowd });
    for (let gameId = first; gameId < first + gamesPerBlock; gameId++) {
      for (const data of await callsOfGame(gameId))
        await anvil.sendUnsignedTransaction({ from: crowd, to: escrow, data, nonce: nonce++, gas, maxFeePerGas: FEE });
    }
    await anvil.mine({ blocks: 1 });
  }

  async function endGames(): Promise<void> {
    const deployment = { chainId: chain.network.chainId, escrow };
    for (let first = 0; first < games; first += gamesPerBlock)
      await mineBlock(first, (gameId) => endingOf(gameId, deployment, account), ENDING_GAS);
  }

  if (!packed) {
    await anvil.setAutomine(false);
    await anvil.setBalance({ address: crowd, value: parseEther("1000") });
  }
  for (let first = 0; first < games; first += gamesPerBlock) {
    await (packed ? playPacked(first) : mineBlock(first, (gameId) => callsOf(gameId, account.address), CALL_GAS));
    if (quietBlocks > 0) await anvil.mine({ blocks: quietBlocks });
  }
  if (forPonder) await anvil.mine({ blocks: TAIL_BLOCKS });
  return {
    ...node,
    escrow,
    games,
    blocks: Number(await chain.client.getBlockNumber()),
    activeBlocks: games / gamesPerBlock + 1,
    endGames,
  };
}

export const PACKED = { gamesPerBlock: 50, packed: true };
let usual: Promise<History> | undefined;

/** The packed history that several parts read. It is written once, and its node runs until the benchmark ends. */
export const usualHistory = (): Promise<History> =>
  (usual ??= writeHistory({ ...PACKED, deposits: DEPOSITS, forPonder: true }));

/** Depositors from all over a history. */
export function sampleDeposits({ games }: History, count: number): { gameId: number; wallet: Address }[] {
  return Array.from({ length: count }, (_, i) => {
    const gameId = Math.floor((i * games) / count);
    return { gameId, wallet: walletOf(gameId, i % SEATS) };
  });
}

export function lastDeposit({ games }: History): { gameId: number; wallet: Address } {
  return { gameId: games - 1, wallet: walletOf(games - 1, SEATS - 1) };
}
