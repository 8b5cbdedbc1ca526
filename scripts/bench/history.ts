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
  parseEther,
  publicActions,
} from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { type LocalNode, startAnvil } from "../../oracle/demo/anvil.ts";
import { escrowAbi } from "../../oracle/escrow/contract.ts";
import { connect } from "../../oracle/rpc/connection.ts";
import { transact } from "../../oracle/rpc/transact.ts";

export const SEATS = 10;
const GAS_LIMIT = 60_000_000n;
const CALL_GAS = 100_000n;
const FEE = 10n ** 10n;
/** Ponder says that it is ready before it has indexed the last 30 blocks, so a history ends in empty ones. */
const TAIL_BLOCKS = 32;

export interface History extends LocalNode {
  escrow: Address;
  games: number;
  blocks: number;
  /** Those with a call of the escrow in them. */
  activeBlocks: number;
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
    encodeFunctionData({ abi: escrowAbi, functionName: "open", args: [id, 1_000_000n, referee] }),
    ...Array.from({ length: SEATS }, (_, seat) =>
      encodeFunctionData({
        abi: escrowAbi,
        functionName: "depositWithAuthorization",
        args: [id, walletOf(gameId, seat), 0n, "0x"],
      }),
    ),
  ];
}

export async function writeHistory(shape: Shape): Promise<History> {
  const { deposits, gamesPerBlock, packed, quietBlocks = 0, forPonder } = shape;
  const node = await startAnvil(["--prune-history", "--gas-limit", String(GAS_LIMIT)]);
  const chain = await connect({ rpcUrls: [node.url] });
  // Anvil hashes its whole state for each block, which soon takes longer than the oracle's connection will wait.
  const anvil = createTestClient({ mode: "anvil", transport: http(node.url, { timeout: 0 }) }).extend(publicActions);
  const account = privateKeyToAccount(generatePrivateKey());
  await anvil.setBalance({ address: account.address, value: parseEther("1000") });

  const { abi, bytecode } = (await artifacts.readArtifact("Crowd")) as { abi: Abi; bytecode: Hex };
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
  async function playCallByCall(first: number): Promise<void> {
    const calls = Array.from({ length: gamesPerBlock }, (_, i) => callsOf(first + i, account.address)).flat();
    const nonce = await anvil.getTransactionCount({ address: crowd });
    for (const [i, data] of calls.entries()) {
      const call = { from: crowd, to: escrow, data, nonce: nonce + i, gas: CALL_GAS, maxFeePerGas: FEE };
      await anvil.sendUnsignedTransaction(call);
    }
    await anvil.mine({ blocks: 1 });
  }

  if (!packed) {
    await anvil.setAutomine(false);
    await anvil.setBalance({ address: crowd, value: parseEther("1000") });
  }
  const games = deposits / SEATS;
  for (let first = 0; first < games; first += gamesPerBlock) {
    await (packed ? playPacked(first) : playCallByCall(first));
    if (quietBlocks > 0) await anvil.mine({ blocks: quietBlocks });
  }
  if (forPonder) await anvil.mine({ blocks: TAIL_BLOCKS });
  return {
    ...node,
    escrow,
    games,
    blocks: Number(await chain.client.getBlockNumber()),
    activeBlocks: games / gamesPerBlock + 1,
  };
}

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
