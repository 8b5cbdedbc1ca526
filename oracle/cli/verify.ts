import { type Service, SERVICES, verifySource } from "../deployment/verify/verify.ts";
import { UsageError } from "../settings/files.ts";
import { canWait, need, when } from "../settings/needs.ts";
import { oneOf, wholeUpTo } from "../settings/settings.ts";
import { servicesOf } from "../settings/verify-services.ts";
import { reportChecks } from "./checks.ts";
import { command, connectChain, type Flags, jsonOption, option, settingsOf } from "./command.ts";
import { openRecord, recordOption } from "./record.ts";
import { note } from "./terminal.ts";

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
    const settings = settingsOf(flags);
    const chain = await connectChain(settings);
    const { network } = chain;
    const { services, skipped } = servicesOf(settings, network, flags.only);

    const file = openRecord(network, flags.record);
    const record = flags.record ? file.read() : file.found;
    const escrow = settings.optional("escrow") ?? record?.escrow ?? settings.required("escrow");
    if (flags.record && record?.escrow !== escrow)
      throw new UsageError(`${file.path} is the record of ${record?.escrow}, but ISLAND_ESCROW is ${escrow}.`);

    const checks = await verifySource(chain, { escrow, record, services, patienceMs: flags.wait * 1000, onWait: note });
    // A skip is not among the checks, where a program may expect that all have passed.
    const data = { network: network.name, escrow, checks, skipped };
    const link = network.explorer ? [`${network.explorer}/address/${escrow}?tab=contract`] : [];
    reportChecks(flags, data, [`The source of ${escrow} on ${network.name}`, ...link, ...(skipped ? [skipped] : [])]);
  });
