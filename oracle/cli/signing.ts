// How a command gets a person's signature: from a key here, or from a hardware wallet or a Safe.
import { Option } from "commander";
import type { Address, Hex } from "viem";
import type { Desk } from "../client/approver/decide.ts";
import { createMemory } from "../client/approver/memory.ts";
import {
  checkSignatures,
  type Connected,
  type Hashed,
  signingRequest,
  type SigningRequest,
} from "../client/approver/signing-request.ts";
import { createOracleClient, type OracleClient } from "../client/oracle.ts";
import { readSetup } from "../escrow/contract.ts";
import { signature } from "../protocol/fields.ts";
import { type Deployment, type Signable, typedData } from "../protocol/typed-data.ts";
import { loadAccount, needKey } from "../settings/keys/load.ts";
import { need, type Use, when } from "../settings/needs.ts";
import { parseAs, type Settings } from "../settings/settings.ts";
import { connectChain, deploymentOf, type Flags, oracleOptions } from "./command.ts";
import { ask, hasTerminal, note, report, table } from "./terminal.ts";

export interface SigningFlags {
  external?: boolean;
  signature?: Hex[];
}

export const isElsewhere = (flags: { external?: unknown; signature?: unknown }): boolean =>
  Boolean(flags.external || flags.signature);

export const ELSEWHERE = "use --external for a hardware wallet or a Safe";

/** What it takes to sign as the approver. A signature from elsewhere is checked on chain. */
export const APPROVER_NEEDS: Use[] = [
  "network",
  when(isElsewhere, need("rpcUrl")),
  need("escrow"),
  when((flags) => !isElsewhere(flags), needKey(["approver"], ELSEWHERE)),
];

function parseSignatures(text: string): Hex[] {
  return text.split(/[\s,]+/).map((part) => {
    const parsed = signature.safeParse(part);
    if (parsed.success) return parsed.data;
    throw new RangeError(`It ${parsed.error.issues[0]?.message}.`);
  });
}

export const externalOption = (): Option =>
  new Option("--external", "print the typed data and its hashes, for a hardware wallet or a Safe");

export const signatureOption = (): Option =>
  new Option(
    "--signature <hex>",
    "check and send a signature made elsewhere; repeat it for each owner of a Safe",
  ).argParser((text, earlier: Hex[] = []) => [...earlier, ...parseAs("--signature", text.trim(), parseSignatures)]);

/** Its `sign` resolves to nothing where the request was only printed, and the signature is to come in a later run. */
export type CommandDesk = Desk<undefined> & { oracle: OracleClient };

/** `checked` is for a caller that has read the chain, and so knows the deployment and its approver. */
export async function openDesk(
  settings: Settings,
  flags: Flags<SigningFlags>,
  checked?: Deployment & { approver: Hex },
): Promise<CommandDesk> {
  const oracle = createOracleClient(oracleOptions(settings));
  return { oracle, memory: createMemory(), sign: await chooseSigner(settings, flags, checked) };
}

async function chooseSigner(
  settings: Settings,
  flags: Flags<SigningFlags>,
  checked?: Deployment & { approver: Hex },
): Promise<CommandDesk["sign"]> {
  if (isElsewhere(flags)) return (typed) => signElsewhere(settings, flags, typed);
  const account = await loadAccount(settings, "approver");
  if (checked && account.address !== checked.approver)
    throw new Error(
      `This key is that of ${account.address}, but the escrow's approver is ${checked.approver}. Nothing was signed.`,
    );
  return async (typed) => account.signTypedData(typedData(checked ?? (await deploymentOf(settings)), typed));
}

/** The deployment and its approver, from the user's own RPC. */
export async function readPins(settings: Settings): Promise<Connected & { approver: Address }> {
  const escrow = settings.required("escrow");
  const { client, network } = await connectChain(settings);
  const { approver } = await readSetup({ client, address: escrow });
  return { chainId: network.chainId, escrow, client, approver };
}

async function signElsewhere(
  settings: Settings,
  flags: Flags<SigningFlags>,
  typed: Signable,
): Promise<Hex | undefined> {
  const { approver, ...pins } = await readPins(settings);
  return collectSignature(pins, flags, await signingRequest(pins, approver, typed));
}

/** Checks --signature. Without it, prints the request, and resolves to nothing unless a signature is pasted. */
export async function collectSignature(
  pins: Connected,
  flags: Flags<SigningFlags>,
  request: SigningRequest,
  role?: string,
): Promise<Hex | undefined> {
  if (flags.signature) return checkSignatures(pins, request, flags.signature, role);

  report(flags, request, describeRequest(request));
  const question = "Paste the signature, or each owner's with spaces between. Leave it empty to come back later";
  const pasted = hasTerminal() && !flags.json && (await ask(question));
  if (pasted) return checkSignatures(pins, request, parseAs("The signature", pasted, parseSignatures), role);
  note("Nothing is sent yet. Once it is signed, run the same command with --signature <hex>.");
  return undefined;
}

function describeHashed({ typedData, domainHash, messageHash, finalHash }: Hashed): string[] {
  return [
    "",
    JSON.stringify(typedData),
    "",
    ...table([
      ["Domain hash", domainHash],
      ["Message hash", messageHash],
      ["Final hash", finalHash],
    ]),
    "",
  ];
}

function describeRequest(request: SigningRequest): string[] {
  const { signer, safe, typedData } = request;
  return [
    `The ${typedData.primaryType} for ${signer} to sign, as EIP-712 typed data:`,
    ...describeHashed(request),
    ...(safe
      ? [
          `That is a Safe, and ${safe.threshold} of its ${safe.owners.length} owners must sign. Their devices show this wrapper of the final hash instead:`,
          ...describeHashed(safe),
        ]
      : []),
    "Sign only if the device's own screen shows these fields or these hashes.",
  ];
}
