// A real node with the real contract on it, driven with ethers so that the tests share no chain code with the product.
import {
  Contract,
  ContractFactory,
  getAddress,
  id,
  Interface,
  JsonRpcProvider,
  MaxUint256,
  toBeHex,
  toQuantity,
  Wallet,
} from "ethers";
import { startAnvil } from "../../oracle/demo/anvil.ts";
import { escrowAbi } from "../../oracle/protocol/generated/escrow.ts";
import { RELEASES } from "../../oracle/protocol/generated/releases.ts";
import { testUsdcAbi, testUsdcBytecode } from "../../oracle/protocol/generated/test-usdc.ts";
import { requestJson } from "./http.ts";
import { until } from "./wait.ts";

export const USDC = 1_000_000n;

export const keyOf = (name) => new Wallet(id(`island-escrow test key ${name}`));
export const [operator, approver, referee, otherReferee, house, stranger] = [
  "operator",
  "approver",
  "referee",
  "other referee",
  "house",
  "stranger",
].map(keyOf);
/** The wallets of the seats in endings.json. */
export const players = [1, 2, 3, 4, 5, 6].map((n) => keyOf(`player ${n}`));

const NETWORKS = {
  local: { chainId: 31337 },
  base: { chainId: 8453, usdc: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913" },
  "base-sepolia": { chainId: 84532, usdc: "0x036CbD53842c5426634e7929541eC2318f3dCF7e" },
};

/** Sends each call at once and by itself. ethers' own way, through a queue and a timer, takes several times the CPU. */
export class PlainProvider extends JsonRpcProvider {
  #url;

  constructor(url, chainId) {
    super(url, chainId, { staticNetwork: true, cacheTimeout: -1, pollingInterval: 25 });
    this.#url = url;
  }

  async send(method, params) {
    const call = { jsonrpc: "2.0", id: 1, method, params };
    const headers = { "content-type": "application/json" };
    const { body } = await requestJson(this.#url, { method: "POST", headers, body: JSON.stringify(call) });
    if (body.error) throw this.getRpcError(call, body);
    return body.result;
  }

  /** Where ethers' `wait` finds no receipt, it looks again at the next block. On a test's chain, that may never come. */
  getTransactionReceipt(hash) {
    return until(() => super.getTransactionReceipt(hash), `the receipt of ${hash}`);
  }
}

/**
 * Starts anvil as `network`, with TestUSDC at that network's USDC address, and deploys a `release` of the escrow.
 * `approverOf(signer)` may deploy a contract to be the approver, and returns its address.
 */
export async function startChain({
  network = "local",
  release = RELEASES.length,
  anvilArgs = [],
  approverOf = async () => approver.address,
} = {}) {
  const { chainId, usdc: usdcAddress } = NETWORKS[network];
  const node = await startAnvil(["--chain-id", String(chainId), "--auto-impersonate", ...anvilArgs]);
  const provider = new PlainProvider(node.url, chainId);
  const rpc = (method, ...params) => provider.send(method, params);
  const admin = await provider.getSigner(0);

  const receiptOf = (hash) => until(() => rpc("eth_getTransactionReceipt", hash), `the receipt of ${hash}`);
  async function deploy(abi, bytecode, ...args) {
    const { data } = await new ContractFactory(abi, bytecode).getDeployTransaction(...args);
    return getAddress(
      (await receiptOf(await rpc("eth_sendTransaction", { from: admin.address, data }))).contractAddress,
    );
  }

  let token = await deploy(testUsdcAbi, testUsdcBytecode);
  if (usdcAddress) {
    await rpc("anvil_setCode", usdcAddress, await provider.getCode(token));
    for (let slot = 0; slot < 8; slot++)
      await rpc("anvil_setStorageAt", usdcAddress, toBeHex(slot, 32), await provider.getStorage(token, slot));
    token = usdcAddress;
  }
  const address = await deploy(
    escrowAbi,
    RELEASES[release - 1].creationCode,
    token,
    house.address,
    operator.address,
    await approverOf(admin),
  );
  const usdc = new Contract(token, testUsdcAbi, provider);
  const escrow = new Contract(address, escrowAbi, provider);

  const chain = {
    network,
    chainId,
    url: node.url,
    provider,
    rpc,
    admin,
    usdc,
    escrow,
    token,
    address,
    domain: { name: "IslandEscrow", version: "1", chainId, verifyingContract: address },
    deploy,
    receiptOf,

    /** Hands a call to the node as `from`, and returns its hash without waiting for a block. */
    submit: (from, contract, name, ...args) =>
      rpc("eth_sendTransaction", {
        from: from.address,
        to: contract.target,
        gas: toQuantity(2_000_000),
        data: Interface.from(contract.interface).encodeFunctionData(name, args),
      }),

    /** The same, mined and successful. */
    async send(from, contract, name, ...args) {
      const hash = await chain.submit(from, contract, name, ...args);
      if ((await receiptOf(hash)).status !== "0x1") throw new Error(`${name}(${args}) reverted`);
      return hash;
    },

    giveEth: (wallet, wei = 10n ** 20n) => rpc("anvil_setBalance", wallet.address, toQuantity(wei)),

    /** ETH, 1,000 USDC and an allowance for the escrow. */
    async fund(...wallets) {
      for (const wallet of wallets) {
        await chain.giveEth(wallet);
        await chain.send(admin, usdc, "mint", wallet.address, 1000n * USDC);
        await chain.send(wallet, usdc, "approve", address, MaxUint256);
      }
    },

    deposit: (wallet, gameId) => chain.send(wallet, escrow, "deposit", gameId),
    balanceOf: (wallet) => usdc.balanceOf(wallet.address ?? wallet),
    operatorNonce: () => provider.getTransactionCount(operator.address, "pending"),
    pending: async () =>
      Object.values((await rpc("txpool_content")).pending).flatMap((byNonce) => Object.values(byNonce)),

    async skip(seconds) {
      await rpc("evm_increaseTime", seconds);
      await rpc("evm_mine");
    },

    async stop() {
      provider.destroy();
      await node.stop();
    },
  };
  await chain.giveEth(operator);
  await chain.fund(...players);
  return chain;
}
