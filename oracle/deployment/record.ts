// A deployment that can be interrupted. Its record is absent, then `signed`, then `deployed`. Nothing is broadcast that
// the record does not hold, so a second run finishes the first one's deployment and never makes another.
import { type Hex, type LocalAccount, parseTransaction } from "viem";
import type { EscrowSetup } from "../escrow/contract.ts";
import type { DeployedRecord, FullRecord, SignedRecord } from "../protocol/deployment-record.ts";
import { RELEASES } from "../protocol/generated/releases.ts";
import type { Chain } from "../rpc/connection.ts";
import type { Network } from "../rpc/networks.ts";
import { NonceTaken } from "../rpc/see-through.ts";
import { requireGas } from "../rpc/transact.ts";
import { deploymentData, finishDeployment, isLost, signDeployment } from "./deploy.ts";

export interface RecordFile {
  path: string;
  /** What it held when it was opened. */
  found: FullRecord | undefined;
  /** Must fail where the file exists, so that of two runs at once only one goes on. */
  create(record: FullRecord): void;
  replace(record: FullRecord): void;
}

export interface DeployOptions {
  deployer: LocalAccount;
  setup: EscrowSetup;
  file: RecordFile;
  /** Gets the approver's test signature, checked. This and `confirmCost` are called only where there is no record. */
  testSignature: () => Promise<Hex | null>;
  /** Is told the most that the gas may cost, in wei. It throws to stop the deployment before that is signed. */
  confirmCost: (wei: bigint) => Promise<void>;
  onProgress: (news: string) => void;
}

/** Takes the record from whatever state it is in to `deployed`. */
export async function deployOnce(chain: Chain, options: DeployOptions): Promise<DeployedRecord> {
  const { file, onProgress } = options;
  const record = file.found ? await resume(chain, file.found, options) : await begin(chain, options);
  if (record.status === "deployed") return record;

  onProgress(`Sending ${record.transactionHash}. If this run stops, the same command finishes it.`);
  const mined = await finishDeployment(chain, record).catch((error: unknown) => {
    throw error instanceof NonceTaken ? lostDeployment(file, record) : error;
  });
  const deployed: DeployedRecord = { ...record, ...mined, status: "deployed" };
  file.replace(deployed);
  return deployed;
}

function lostDeployment({ path }: RecordFile, { transactionHash }: SignedRecord): Error {
  return new Error(
    `The deployment ${transactionHash} made no contract, and its nonce is used up. Delete ${path}, and deploy again.`,
  );
}

async function begin(chain: Chain, options: DeployOptions): Promise<SignedRecord> {
  const { deployer, setup, file, testSignature, confirmCost } = options;
  const approverSignature = await testSignature();
  const cost = await requireGas(chain, deployer.address, { data: deploymentData(setup) });
  await confirmCost(cost);
  const signed = await signDeployment(chain, deployer, setup);
  const { name: network, chainId } = chain.network;
  const record = { version: 1, status: "signed", network, chainId, ...signed, ...setup, approverSignature } as const;
  file.create(record);
  return record;
}

async function resume(chain: Chain, found: FullRecord, options: DeployOptions): Promise<FullRecord> {
  const { setup, file, onProgress } = options;
  if (found.status === "deployed") chain.client.readNoOlderThan(found.blockNumber);
  if (found.status === "deployed" && !(await chain.client.getCode({ address: found.escrow }))) {
    throw new Error(
      `${file.path} records ${found.escrow}, but this RPC shows no contract there. If the chain was reset, delete the record.`,
    );
  }
  requireSameSetup(file.path, found, setup);
  if (found.status === "signed" && (await isLost(chain, found))) throw lostDeployment(file, found);
  onProgress(
    found.status === "deployed"
      ? "This escrow is deployed already. Nothing was sent."
      : "Finishing the deployment that was interrupted.",
  );
  return found;
}

export function requireSameNetwork(path: string, record: FullRecord, { name, chainId }: Network): void {
  if (record.chainId !== chainId || record.network !== name)
    throw new Error(`${path} is for "${record.network}" (chain ${record.chainId}), not "${name}" (${chainId}).`);
}

export function requireSameSetup(path: string, record: FullRecord, setup: EscrowSetup): void {
  const differing = (Object.keys(setup) as (keyof EscrowSetup)[]).find((field) => setup[field] !== record[field]);
  if (differing) {
    throw new Error(
      `${path} records the escrow ${record.escrow}, whose ${differing} is ${record[differing]}. For a second escrow, give --record another file.`,
    );
  }
  if (record.status !== "signed") return;
  // What was signed before an upgrade may have been broadcast, so it is finished as the release that it is.
  const { data } = parseTransaction(record.signedTransaction);
  if (!RELEASES.some(({ creationCode }) => data === deploymentData(setup, creationCode)))
    throw new Error(
      `The signed transaction in ${path} deploys something other than the record says. Nothing was sent.`,
    );
}
