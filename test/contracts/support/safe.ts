// A real Safe 1.4.1, from its makers' artifacts. It needs only an ethers signer, so it works on any local node.
import { createRequire } from "node:module";
import {
  AbiCoder,
  concat,
  ContractFactory,
  dataLength,
  solidityPacked,
  Wallet,
  ZeroAddress,
  type Contract,
  type Signer,
} from "ethers";

const require = createRequire(import.meta.url);
const artifact = (path: string) => require(`@safe-global/safe-contracts/build/artifacts/contracts/${path}.json`);

const SAFE = artifact("Safe.sol/Safe");
const PROXY = artifact("proxies/SafeProxy.sol/SafeProxy");
const HANDLER = artifact("handler/CompatibilityFallbackHandler.sol/CompatibilityFallbackHandler");

export interface Safe {
  address: string;
  /** In ascending order of address, which is the order that a Safe wants its signatures in. */
  owners: Signer[];
  /** An ERC-1271 signature of `digest`, by two of the owners unless others are given. */
  sign(digest: string, signers?: Signer[]): Promise<string>;
}

/** Deploys a 2-of-3 Safe with three new owners. `deployer` pays the gas. */
export async function deploySafe(deployer: Signer): Promise<Safe> {
  // Counted here, because an ethers provider caches the nonce for longer than a local node takes to mine.
  let nonce = await deployer.getNonce("pending");
  const deploy = async ({ abi, bytecode }, ...args) =>
    (await new ContractFactory(abi, bytecode, deployer).deploy(...args, { nonce: nonce++ })).waitForDeployment();

  const owners = [1, 2, 3].map(() => Wallet.createRandom());
  owners.sort((a, b) => (BigInt(a.address) < BigInt(b.address) ? -1 : 1));

  const singleton = await deploy(SAFE);
  const handler = await deploy(HANDLER);
  const address = await (await deploy(PROXY, singleton)).getAddress();
  const safe = singleton.attach(address) as Contract;
  await (await safe.setup(owners, 2, ZeroAddress, "0x", handler, ZeroAddress, 0, ZeroAddress, { nonce })).wait();

  const domain = { chainId: await safe.getChainId(), verifyingContract: address };
  const types = { SafeMessage: [{ name: "message", type: "bytes" }] };

  return {
    address,
    owners,
    async sign(digest, signers = owners.slice(0, 2)) {
      const message = AbiCoder.defaultAbiCoder().encode(["bytes32"], [digest]);
      return concat(await Promise.all(signers.map((signer) => signer.signTypedData(domain, types, { message }))));
    },
  };
}

export interface SafeCall {
  to: string;
  data: string;
  /** Runs the code at `to` as the Safe itself. */
  delegate?: boolean;
}

async function deployLibrary(deployer: Signer, name: string): Promise<Contract> {
  const { abi, bytecode } = artifact(`libraries/${name}.sol/${name}`);
  return (await new ContractFactory(abi, bytecode, deployer).deploy()).waitForDeployment() as Promise<Contract>;
}

/** The library through which a Safe deploys contracts. */
export const deployCreateCall = (deployer: Signer): Promise<Contract> => deployLibrary(deployer, "CreateCall");

/** Deploys MultiSend, and returns a function that makes several calls into one. */
export async function deployMultiSend(deployer: Signer): Promise<(...calls: SafeCall[]) => SafeCall> {
  const multiSend = await deployLibrary(deployer, "MultiSend");
  const pack = ({ to, data, delegate }: SafeCall) =>
    solidityPacked(
      ["uint8", "address", "uint256", "uint256", "bytes"],
      [delegate ? 1 : 0, to, 0, dataLength(data), data],
    );
  return (...calls) => ({
    to: multiSend.target as string,
    data: multiSend.interface.encodeFunctionData("multiSend", [concat(calls.map(pack))]),
    delegate: true,
  });
}

/** The `execTransaction` that makes `call` the Safe's next transaction, signed by two owners. Anyone can send it. */
export async function signSafeCall(safe: Safe, reader: Signer, { to, data, delegate }: SafeCall): Promise<SafeCall> {
  const contract = new ContractFactory(SAFE.abi, SAFE.bytecode, reader).attach(safe.address) as Contract;
  const fields = [to, 0, data, delegate ? 1 : 0, 0, 0, 0, ZeroAddress, ZeroAddress];
  const hash = await contract.getTransactionHash(...fields, await contract.nonce());
  const signatures = concat(safe.owners.slice(0, 2).map((owner) => (owner as Wallet).signingKey.sign(hash).serialized));
  return { to: safe.address, data: contract.interface.encodeFunctionData("execTransaction", [...fields, signatures]) };
}
