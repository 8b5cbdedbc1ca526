// A local chain with an escrow and its oracle, which `island-escrow demo --keep` runs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { parseEnv } from "node:util";
import { type Chain, connect, escrowAbi } from "island-escrow";
import { type Address, createTestClient, type Hex, http, parseAbi, parseEther, walletActions } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";

export const COMMAND = fileURLToPath(
  new URL("bin/island-escrow.js", import.meta.resolve("island-escrow/package.json")),
);
/** Anyone may mint the local chain's stand-in for USDC. */
const MINT = parseAbi(["function mint(address to, uint256 value)"]);

/** Every key was made for this chain alone. */
export interface Stack {
  chain: Chain;
  rpcUrl: string;
  oracleUrl: string;
  escrow: Address;
  refereeKey: Hex;
  approverKey: Hex;
  stop: () => Promise<unknown>;
}

export async function startStack(): Promise<Stack> {
  const demo = spawn(process.execPath, [COMMAND, "demo", "--keep"], { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(demo, "exit");
  process.on("exit", () => demo.kill());

  const lines: string[] = [];
  for await (const line of createInterface(demo.stdout)) {
    if (line.startsWith("ISLAND_")) lines.push(line);
    if (line.startsWith("ISLAND_PLAYER_KEY=")) break;
  }
  const settings = parseEnv(lines.join("\n"));
  const rpcUrl = settings.ISLAND_RPC_URL;
  if (!rpcUrl) throw new Error("The local chain did not start.");
  return {
    chain: await connect({ rpcUrls: [rpcUrl] }),
    rpcUrl,
    oracleUrl: settings.ISLAND_ORACLE_URL as string,
    escrow: settings.ISLAND_ESCROW as Address,
    refereeKey: settings.ISLAND_REFEREE_KEY as Hex,
    approverKey: settings.ISLAND_APPROVER_KEY as Hex,
    stop() {
      demo.kill();
      return exited;
    },
  };
}

export const tokenOf = ({ chain, escrow }: Stack): Promise<Address> =>
  chain.client.readContract({ address: escrow, abi: escrowAbi, functionName: "token" });

/** Gives the key of a new wallet with some ETH, and with `usdc` base units. */
export async function fundWallet(stack: Stack, usdc: bigint): Promise<Hex> {
  const key = generatePrivateKey();
  const account = privateKeyToAccount(key);
  const node = createTestClient({ mode: "anvil", transport: http(stack.rpcUrl) }).extend(walletActions);
  await node.setBalance({ address: account.address, value: parseEther("10") });
  const mint = {
    address: await tokenOf(stack),
    abi: MINT,
    functionName: "mint",
    args: [account.address, usdc],
  } as const;
  const hash = await node.writeContract({ ...mint, account, chain: null });
  await stack.chain.client.waitForTransactionReceipt({ hash, pollingInterval: 20 });
  return key;
}
