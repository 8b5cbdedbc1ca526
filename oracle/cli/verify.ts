import { readFileSync } from "node:fs";
import { type Address, slice } from "viem";
import { UsageError } from "../app/files.ts";
import { loadSettings, oneOf, wholeUpTo } from "../app/settings.ts";
import { ARGUMENTS_SIZE, checkBytecode } from "../chain/bytecode.ts";
import { deploymentData } from "../chain/deploy.ts";
import type { Network } from "../chain/networks.ts";
import type { Chain } from "../chain/rpc.ts";
import type { FullRecord } from "../protocol/deployment-record.ts";
import { reportChecks } from "./checks.ts";
import { CHAIN_SETTINGS, command, connectChain, type Flags, jsonOption, option } from "./command.ts";
import { openRecord, recordOption } from "./deploy/record.ts";
import { note } from "./terminal.ts";
import { blockscout } from "./verify/blockscout.ts";
import { publish, type Submission } from "./verify/publish.ts";
import { sourcify } from "./verify/sourcify.ts";

const VERIFIERS = { sourcify, blockscout };
const SERVICES = ["sourcify", "blockscout"] as const;
type Service = (typeof SERVICES)[number];

export const publicServices = ({ explorer }: Network): Partial<Record<Service, string>> =>
  explorer ? { sourcify: "https://sourcify.dev/server", blockscout: `${explorer}/api` } : {};

export const verify = command("verify", "Publish the escrow's source to Sourcify and Blockscout.", [
  ...CHAIN_SETTINGS,
  "sourcifyUrl",
  "blockscoutUrl",
])
  .addOption(recordOption())
  .addOption(option("--only <service>", "sourcify or blockscout", oneOf(SERVICES)))
  .addOption(option("--wait <seconds>", "how long to wait for them", wholeUpTo(3_600)).default(300))
  .addOption(jsonOption())
  .action(async (flags: Flags<{ record?: string; only?: Service; wait: number }>) => {
    const settings = loadSettings(flags);
    const chain = await connectChain(settings);
    const { network } = chain;
    const services = (flags.only ? [flags.only] : SERVICES).flatMap((name) => {
      const url = settings.optional(`${name}Url`) ?? publicServices(network)[name];
      return url ? [{ name, url }] : [];
    });
    if (services.length === 0)
      throw new UsageError("No public service knows a local chain. Give ISLAND_SOURCIFY_URL or ISLAND_BLOCKSCOUT_URL.");

    const file = openRecord(network, flags.record);
    const record = flags.record ? file.read() : file.found;
    const escrow = settings.optional("escrow") ?? record?.escrow ?? settings.required("escrow");
    if (flags.record && record?.escrow !== escrow)
      throw new UsageError(`${file.path} is the record of ${record?.escrow}, but ISLAND_ESCROW is ${escrow}.`);

    const submission = await submissionOf(chain, escrow, record?.escrow === escrow ? record : undefined);
    const checks = await Promise.all(
      services.map(({ name, url }) => {
        const verifier = VERIFIERS[name](url, submission);
        return publish(verifier, flags.wait * 1000, (why) => note(`${verifier.name}: ${why}`));
      }),
    );
    const data = { network: network.name, escrow, checks };
    const link = network.explorer ? [`${network.explorer}/address/${escrow}?tab=contract`] : [];
    reportChecks(flags, data, [`The source of ${escrow} on ${network.name}`, ...link]);
  });

/** The source of the release that is deployed, which need not be the newest. */
async function submissionOf({ client, network }: Chain, escrow: Address, record?: FullRecord): Promise<Submission> {
  const { release } = await checkBytecode({ client, address: escrow }, network.chainId);
  const read = (name: string): object =>
    JSON.parse(
      readFileSync(new URL(`../../contracts/releases/${release.version}/${name}.json`, import.meta.url), "utf8"),
    ) as object;
  const { compiler, contract } = read("bytecode") as Pick<Submission, "compiler" | "contract">;
  const creation = record && {
    transactionHash: record.transactionHash,
    constructorArguments: slice(deploymentData(record), -ARGUMENTS_SIZE),
  };
  return { chainId: network.chainId, escrow, input: read("input"), compiler, contract, creation };
}
