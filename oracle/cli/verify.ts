import { readFileSync } from "node:fs";
import { slice } from "viem";
import { UsageError } from "../app/files.ts";
import { loadSettings, oneOf, type Settings, wholeUpTo } from "../app/settings.ts";
import { type Check, failed } from "../audit/check.ts";
import { deploymentData } from "../deployment/deploy.ts";
import { blockscout } from "../deployment/verify/blockscout.ts";
import { BASESCAN, etherscan, ETHERSCAN_URL } from "../deployment/verify/etherscan.ts";
import { publish, type Submission, type Verifier } from "../deployment/verify/publish.ts";
import { sourcify } from "../deployment/verify/sourcify.ts";
import { ARGUMENTS_SIZE, checkBytecode, type Subject } from "../escrow/identity/bytecode.ts";
import { argumentsOf } from "../escrow/identity/creation.ts";
import { findFirstCall } from "../escrow/identity/first-call.ts";
import type { FullRecord } from "../protocol/deployment-record.ts";
import { explain } from "../rpc/errors.ts";
import type { Network } from "../rpc/networks.ts";
import { reportChecks } from "./checks.ts";
import { command, connectChain, type Flags, jsonOption, option } from "./command.ts";
import { openRecord, recordOption } from "./deploy/record.ts";
import { canWait, need, when } from "./needs.ts";
import { note } from "./terminal.ts";

const KEYLESS = { sourcify, blockscout };
const SERVICES = ["sourcify", "blockscout", "etherscan"] as const;
type Service = (typeof SERVICES)[number];

const NO_ARGUMENTS = "It needs the constructor's arguments. Give --record, as the chain did not show them.";

export const publicServices = ({ explorer }: Network): Partial<Record<Service, string>> =>
  explorer ? { sourcify: "https://sourcify.dev/server", blockscout: `${explorer}/api` } : {};

export const verify = command("verify", "Publish the escrow's source to Sourcify, Blockscout and Basescan.", [
  "network",
  need("rpcUrl"),
  // The usual deployment record names the escrow too.
  canWait(when((flags) => !flags.record, need("escrow"))),
  "sourcifyUrl",
  "blockscoutUrl",
  "etherscanUrl",
  "etherscanKey",
])
  .addOption(recordOption())
  .addOption(option("--only <service>", "sourcify, blockscout or etherscan (for Basescan)", oneOf(SERVICES)))
  .addOption(option("--wait <seconds>", "how long to wait for them", wholeUpTo(3_600)).default(300))
  .addOption(jsonOption())
  .action(async (flags: Flags<{ record?: string; only?: Service; wait: number }>) => {
    const settings = loadSettings(flags);
    const chain = await connectChain(settings);
    const { network } = chain;
    const wanted = flags.only ? [flags.only] : SERVICES;
    const keyless = wanted.flatMap((name) => {
      if (name === "etherscan") return [];
      const url = settings.optional(`${name}Url`) ?? publicServices(network)[name];
      return url ? [{ verifierOf: KEYLESS[name], url }] : [];
    });
    const { access, skipped } = wanted.includes("etherscan") ? etherscanAccess(settings, network, flags.only) : {};
    if (keyless.length === 0 && !access) {
      const urls = flags.only === "etherscan" ? "ISLAND_ETHERSCAN_URL" : "ISLAND_SOURCIFY_URL or ISLAND_BLOCKSCOUT_URL";
      throw new UsageError(`No public service knows a local chain. Give ${urls}.`);
    }

    const file = openRecord(network, flags.record);
    const record = flags.record ? file.read() : file.found;
    const escrow = settings.optional("escrow") ?? record?.escrow ?? settings.required("escrow");
    if (flags.record && record?.escrow !== escrow)
      throw new UsageError(`${file.path} is the record of ${record?.escrow}, but ISLAND_ESCROW is ${escrow}.`);

    const identity = await checkBytecode({ client: chain.client, address: escrow }, network.chainId);
    const subject = { ...identity, chain, escrow };
    const submission = submissionOf(subject, record?.escrow === escrow ? record : undefined);
    const send = (verifier: Verifier): Promise<Check> =>
      publish(verifier, flags.wait * 1000, (why) => note(`${verifier.name}: ${why}`));
    const sending = keyless.map(({ verifierOf, url }) => send(verifierOf(url, submission)));
    if (access) {
      const toBasescan = withCreation(subject, submission).then(
        (whole) => send(etherscan(access.url, access.key, whole)),
        (error: unknown) => failed(BASESCAN, `${NO_ARGUMENTS} ${explain(error)}`),
      );
      sending.push(toBasescan);
    }

    // A skip is not among the checks, where a program may expect that all have passed.
    const data = { network: network.name, escrow, checks: await Promise.all(sending), skipped };
    const link = network.explorer ? [`${network.explorer}/address/${escrow}?tab=contract`] : [];
    reportChecks(flags, data, [`The source of ${escrow} on ${network.name}`, ...link, ...(skipped ? [skipped] : [])]);
  });

/** Where and with which key to reach Etherscan, or else why not. */
function etherscanAccess(
  settings: Settings,
  network: Network,
  only?: Service,
): { access?: { url: string; key: string }; skipped?: string } {
  const key = only ? settings.required("etherscanKey") : settings.optional("etherscanKey");
  if (!key) return { skipped: `${BASESCAN} was skipped: it takes an API key in ISLAND_ETHERSCAN_KEY.` };
  const url = settings.optional("etherscanUrl") ?? (network.explorer && ETHERSCAN_URL);
  return url ? { access: { url, key } } : { skipped: `${BASESCAN} was skipped: it does not know a local chain.` };
}

/** Reads from the chain what a record would say. Today's keys will not do, since they may have been rotated. */
async function withCreation(subject: Subject, submission: Submission): Promise<Submission> {
  if (submission.creation) return submission;
  const first = await findFirstCall(subject.chain, subject.escrow);
  const creation = { transactionHash: first.transactionHash, constructorArguments: argumentsOf(subject, first) };
  return { ...submission, creation };
}

/** The source of the release that is deployed, which need not be the newest. */
function submissionOf({ chain, escrow, release }: Subject, record?: FullRecord): Submission {
  const read = (name: string): object =>
    JSON.parse(
      readFileSync(new URL(`../../contracts/releases/${release.version}/${name}.json`, import.meta.url), "utf8"),
    ) as object;
  const { compiler, contract } = read("bytecode") as Pick<Submission, "compiler" | "contract">;
  const creation = record && {
    transactionHash: record.transactionHash,
    constructorArguments: slice(deploymentData(record), -ARGUMENTS_SIZE),
  };
  return { chainId: chain.network.chainId, escrow, input: read("input"), compiler, contract, creation };
}
