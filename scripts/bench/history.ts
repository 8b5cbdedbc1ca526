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
import { connect } from "../../oracle/chain/rpc.ts";
import { transact } from "../../oracle/chain/transact.ts";
import { type LocalNode, startAnvil } from "../../oracle/cli/demo/anvil.ts";

export const SEATS = 10;
const GAS_LIMIT = 60_000_000n;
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
  /** Empty blocks after each of those with activity. */
  quietBlocks?: number;
  forPonder?: boolean;
}

export async function writeHistory({ deposits, gamesPerBlock, quietBlocks = 0, forPonder }: Shape): Promise<History> {
  const node = await startAnvil(["--prune-history", "--gas-limit", String(GAS_LIMIT)]);
  const chain = await connect({ rpcUrls: [node.url] });
  // Anvil hashes its whole state for each block, which soon takes longer than the oracle's connection will wait.
  const anvil = createTestClient({ mode: "anvil", transport: http(node.url, { timeout: 0 }) }).extend(publicActions);
  const account = privateKeyToAccount(generatePrivateKey());
  await anvil.setBalance({ address: account.address, value: parseEther("1000") });

  const { abi, bytecode } = (await artifacts.readArtifact("Crowd")) as { abi: Abi; bytecode: Hex };
  const crowd = (await transact(chain, account, { data: bytecode })).contractAddress as Address;
  const escrow = (await chain.client.readContract({ address: crowd, abi, functionName: "escrow" })) as Address;

  const games = deposits / SEATS;
  for (let first = 0, nonce = 1; first < games; first += gamesPerBlock, nonce++) {
    const data = encodeFunctionData({ abi, functionName: "play", args: [first, gamesPerBlock, SEATS] });
    const call = { chainId: chain.network.chainId, to: crowd, data, nonce, gas: GAS_LIMIT, maxFeePerGas: 10n ** 10n };
    await anvil.sendRawTransactionSync({
      serializedTransaction: await account.signTransaction(call),
      throwOnReceiptRevert: true,
    });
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
    const hash = keccak256(
      encodeAbiParameters([{ type: "uint256" }, { type: "uint256" }], [BigInt(gameId), BigInt(i % SEATS)]),
    );
    return { gameId, wallet: getAddress(`0x${hash.slice(-40)}`) };
  });
}
