// Publishes the source of a deployed escrow, so that explorers show it.
import { readFileSync } from "node:fs";
import { type Address, slice } from "viem";
import { type Check, failed } from "../../audit/check.ts";
import { ARGUMENTS_SIZE, checkBytecode, type Subject } from "../../escrow/identity/bytecode.ts";
import { argumentsOf } from "../../escrow/identity/creation.ts";
import { findFirstCall } from "../../escrow/identity/first-call.ts";
import type { FullRecord } from "../../protocol/deployment-record.ts";
import type { Chain } from "../../rpc/connection.ts";
import { explain } from "../../rpc/errors.ts";
import type { Network } from "../../rpc/networks.ts";
import { deploymentData } from "../deploy.ts";
import { blockscout } from "./blockscout.ts";
import { BASESCAN, etherscan, ETHERSCAN_URL } from "./etherscan.ts";
import { publish, type Submission, type Verifier } from "./publish.ts";
import { sourcify } from "./sourcify.ts";

export const SERVICES = ["sourcify", "blockscout", "etherscan"] as const;
export type Service = (typeof SERVICES)[number];

export const publicServices = ({ explorer }: Network): Partial<Record<Service, string>> =>
  explorer ? { sourcify: "https://sourcify.dev/server", blockscout: `${explorer}/api`, etherscan: ETHERSCAN_URL } : {};

/** The URL of each service to publish to. */
export interface Services {
  sourcify?: string;
  blockscout?: string;
  etherscan?: { url: string; key: string };
}

export interface VerifyOptions {
  escrow: Address;
  /** The record of any other escrow is passed over. */
  record?: FullRecord;
  services: Services;
  patienceMs: number;
  onWait: (news: string) => void;
}

const NO_ARGUMENTS = "It needs the constructor's arguments. Give --record, as the chain did not show them.";

/** Asks all the services at once, and gives a check for each. */
export async function verifySource(chain: Chain, options: VerifyOptions): Promise<Check[]> {
  const { escrow, record, services, patienceMs, onWait } = options;
  // A script runs this the moment that deploy ends.
  if (record?.status === "deployed" && record.escrow === escrow) chain.client.readNoOlderThan(record.blockNumber);
  const identity = await checkBytecode({ client: chain.client, address: escrow }, chain.network.chainId);
  const subject = { ...identity, chain, escrow };
  const submission = submissionOf(subject, record?.escrow === escrow ? record : undefined);
  const send = (verifier: Verifier): Promise<Check> =>
    publish(verifier, patienceMs, (why) => onWait(`${verifier.name}: ${why}`));

  const sending: Promise<Check>[] = [];
  if (services.sourcify) sending.push(send(sourcify(services.sourcify, submission)));
  if (services.blockscout) sending.push(send(blockscout(services.blockscout, submission)));
  if (services.etherscan) {
    const { url, key } = services.etherscan;
    const toBasescan = withCreation(subject, submission).then(
      (whole) => send(etherscan(url, key, whole)),
      (error: unknown) => failed(BASESCAN, `${NO_ARGUMENTS} ${explain(error)}`),
    );
    sending.push(toBasescan);
  }
  return Promise.all(sending);
}

/** The source of the release that is deployed, which need not be the newest. */
function submissionOf({ chain, escrow, release }: Subject, record?: FullRecord): Submission {
  const folder = new URL(`contracts/releases/${release.version}/`, import.meta.resolve("island-escrow/package.json"));
  const read = (name: string): object => JSON.parse(readFileSync(new URL(name, folder), "utf8")) as object;
  const { compiler, contract } = read("bytecode.json") as Pick<Submission, "compiler" | "contract">;
  const creation = record && {
    transactionHash: record.transactionHash,
    constructorArguments: slice(deploymentData(record), -ARGUMENTS_SIZE),
  };
  return { chainId: chain.network.chainId, escrow, input: read("input.json"), compiler, contract, creation };
}

/** Reads from the chain what a record would say. Today's keys will not do, since they may have been rotated. */
async function withCreation(subject: Subject, submission: Submission): Promise<Submission> {
  if (submission.creation) return submission;
  const first = await findFirstCall(subject.chain, subject.escrow);
  const creation = { transactionHash: first.transactionHash, constructorArguments: argumentsOf(subject, first) };
  return { ...submission, creation };
}
