// The wallets that players have on Base, besides a plain key: contract wallets and EIP-7702 accounts.
import { createRequire } from "node:module";
import { AbiCoder, concat, Contract, Interface, TypedDataEncoder, ZeroAddress, ZeroHash, zeroPadValue } from "ethers";
import { keyOf, USDC } from "./chain.ts";

const require = createRequire(import.meta.url);
const artifact = (path) => require(`@safe-global/safe-contracts/build/artifacts/contracts/${path}.json`);

const SAFE = artifact("Safe.sol/Safe");
const FACTORY = artifact("proxies/SafeProxyFactory.sol/SafeProxyFactory");
const HANDLER = artifact("handler/CompatibilityFallbackHandler.sol/CompatibilityFallbackHandler");

export const ERC6492_SUFFIX = `0x${"6492".repeat(16)}`;

/** ERC-6492's wrapper: a signature, with the call that deploys its wallet. */
export const wrap = (factory, data, signature) =>
  concat([
    AbiCoder.defaultAbiCoder().encode(["address", "bytes", "bytes"], [factory, data, signature]),
    ERC6492_SUFFIX,
  ]);

/** The last terms of a Safe's transaction: a plain call, with no gas paid back. */
const NO_REFUND = [0, 0, 0, 0, ZeroAddress, ZeroAddress];

const deployments = new WeakMap();
let wallets = 0;

async function deploySafeContracts(chain) {
  const deploy = ({ abi, bytecode }) => chain.deploy(abi, bytecode);
  return {
    singleton: await deploy(SAFE),
    handler: await deploy(HANDLER),
    factory: new Contract(await deploy(FACTORY), FACTORY.abi, chain.provider),
  };
}

function safeContracts(chain) {
  if (!deployments.has(chain)) deployments.set(chain, deploySafeContracts(chain));
  return deployments.get(chain);
}

const setupFor = (owner, handler) => [[owner.address], 1, ZeroAddress, "0x", handler, ZeroAddress, 0, ZeroAddress];

const signAsSafe = (chain, safe, owner, digest) =>
  owner.signTypedData(
    { chainId: chain.chainId, verifyingContract: safe },
    { SafeMessage: [{ name: "message", type: "bytes" }] },
    { message: digest },
  );

/**
 * A Safe 1.4.1 with one owner, at the address that its real factory gives it. It holds `balance` in USDC and no ETH.
 * It behaves as a Base Account does: it wraps every signature in ERC-6492, deployed or not, and its first transaction
 * deploys it. It serves as the `account` of `createPlayer` or `createApprover`, and as the wallet of `authorize`.
 */
export async function newContractWallet(chain, { deployed = true, balance = USDC } = {}) {
  const { singleton, handler, factory } = await safeContracts(chain);
  const owner = keyOf(`wallet owner ${++wallets}`);
  const creation = [singleton, Interface.from(SAFE.abi).encodeFunctionData("setup", setupFor(owner, handler)), 0];
  const factoryData = factory.interface.encodeFunctionData("createProxyWithNonce", creation);
  const address = await factory.createProxyWithNonce.staticCall(...creation);
  const safe = new Contract(address, SAFE.abi, chain.provider);

  const wallet = {
    address,
    owner,
    factory: factory.target,
    factoryData,
    isDeployed: async () => (await chain.provider.getCode(address)) !== "0x",
    deploy: () => chain.send(chain.admin, factory, "createProxyWithNonce", ...creation),

    /** The signature of `digest` that the wallet's own code accepts. */
    signBare: (digest, signer = owner) => signAsSafe(chain, address, signer, digest),
    sign: async (digest) => wrap(factory.target, factoryData, await wallet.signBare(digest)),

    /** Takes viem's one argument, or ethers' three. */
    signTypedData(...args) {
      const [domain, types, message] = args.length > 1 ? args : [args[0].domain, args[0].types, args[0].message];
      return wallet.sign(TypedDataEncoder.hash(domain, types, message));
    },

    /** The calldata of the wallet's next transaction, a call of its own function. It is signed, so anyone can send it. */
    async signedCall(data) {
      const terms = [address, 0, data, ...NO_REFUND];
      const { serialized } = owner.signingKey.sign(await safe.getTransactionHash(...terms, await safe.nonce()));
      return safe.interface.encodeFunctionData("execTransaction", [...terms, serialized]);
    },

    /** The owner pays the gas, as a bundler would. */
    async send({ to, data }) {
      if (!(await wallet.isDeployed())) await wallet.deploy();
      await chain.giveEth(owner);
      // A Safe takes the sender of a transaction as one of its signers.
      const bySender = concat([zeroPadValue(owner.address, 32), ZeroHash, "0x01"]);
      return chain.send(owner, safe, "execTransaction", to, 0, data, ...NO_REFUND, bySender);
    },
  };
  if (deployed) await wallet.deploy();
  if (balance > 0n) await chain.send(chain.admin, chain.usdc, "mint", address, balance);
  return wallet;
}

/** Delegates `key`'s account to the code at `target`, by a real EIP-7702 transaction that someone else pays for. */
export async function delegate(chain, key, target) {
  const sponsor = keyOf("sponsor").connect(chain.provider);
  await chain.giveEth(sponsor);
  const nonce = await chain.provider.getTransactionCount(key.address);
  const authorizationList = [await key.authorize({ address: target, nonce, chainId: chain.chainId })];
  const { hash } = await sponsor.sendTransaction({ type: 4, to: sponsor, gasLimit: 100_000, authorizationList });
  await chain.receiptOf(hash);
}

/** Makes `key`'s account a Safe by EIP-7702, with another key as its owner. Returns a wallet that signs as that Safe. */
export async function delegateToSafe(chain, key) {
  const { singleton, handler } = await safeContracts(chain);
  const owner = keyOf(`wallet owner ${++wallets}`);
  await delegate(chain, key, singleton);
  const safe = new Contract(key.address, SAFE.abi, chain.provider);
  await chain.send(chain.admin, safe, "setup", ...setupFor(owner, handler));
  return { address: key.address, sign: (digest) => signAsSafe(chain, key.address, owner, digest) };
}
