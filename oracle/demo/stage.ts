// Everything that the demo runs on: a local node, a test USDC, the escrow and the oracle, all with throwaway keys.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { type Address, getAddress, type Hex, type LocalAccount } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { startOracle } from "../app/oracle.ts";
import { deployEscrow } from "../deployment/deploy.ts";
import { testUsdcBytecode } from "../protocol/generated/test-usdc.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import { type Chain, connect } from "../rpc/connection.ts";
import { transact } from "../rpc/transact.ts";
import { startAnvil } from "./anvil.ts";
import { giveEth, giveUsdc } from "./faucet.ts";

export type Wallet = LocalAccount & { key: Hex };

export interface Stage extends Deployment {
  chain: Chain;
  rpcUrl: string;
  /** The oracle's. */
  url: string;
  /** Where the oracle keeps its files, and its database there. Both go when the demo ends. */
  folder: string;
  database: string;
  token: Address;
  house: Address;
  operator: Wallet;
  referee: Wallet;
  approver: Wallet;
  /** A new wallet with some ETH, and with `usdc` base units. */
  fund: (usdc: bigint) => Promise<Wallet>;
}

function newWallet(): Wallet {
  const key = generatePrivateKey();
  return { ...privateKeyToAccount(key), key };
}

/** Sets the stage, runs `play` on it, and takes it down however that ends. */
export async function onStage(play: (stage: Stage) => Promise<void>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "island-escrow-demo-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const node = await startAnvil();
  try {
    const chain = await connect({ rpcUrls: [node.url], network: "local" });
    const withEth = async (wallet: Wallet): Promise<Wallet> => {
      await giveEth(chain, wallet.address);
      return wallet;
    };
    const [deployer, operator] = [await withEth(newWallet()), await withEth(newWallet())];
    const [referee, approver, house] = [newWallet(), newWallet(), newWallet().address];

    const token = getAddress((await transact(chain, deployer, { data: testUsdcBytecode })).contractAddress as Address);
    const { escrow } = await deployEscrow(chain, operator, {
      token,
      feeRecipient: house,
      operator: operator.address,
      approver: approver.address,
    });
    const fund = async (usdc: bigint): Promise<Wallet> => {
      const wallet = await withEth(newWallet());
      await giveUsdc(chain, token, wallet.address, usdc);
      return wallet;
    };

    const database = join(folder, "oracle.sqlite");
    const oracle = await startOracle({
      rpcUrls: [node.url],
      escrow,
      referees: [referee.address],
      operator,
      database,
      port: 0,
      relay: {},
      log: pino({ level: "error" }),
    });
    await play({
      chain,
      chainId: chain.network.chainId,
      escrow,
      rpcUrl: node.url,
      url: oracle.url,
      folder,
      database,
      token,
      house,
      operator,
      referee,
      approver,
      fund,
    }).finally(oracle.stop);
  } finally {
    await node.stop();
  }
}
