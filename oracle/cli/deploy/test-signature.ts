// An approver that cannot sign can never settle a game or be rotated out, so it signs once before it is fixed.
import type { Address, Hex } from "viem";
import { UsageError } from "../../app/files.ts";
import type { Settings } from "../../app/settings.ts";
import { typedDataRequest } from "../../client/approver/signing-request.ts";
import type { EscrowSetup } from "../../escrow/contract.ts";
import { testMessage } from "../../protocol/test-signature.ts";
import type { Chain } from "../../rpc/connection.ts";
import type { Flags } from "../command.ts";
import { hasKey, loadAccount } from "../keys.ts";
import { collectSignature } from "../signing.ts";
import { note } from "../terminal.ts";

/** A setup, and the address that its escrow will have: a contract that signs may care who asks. */
type Planned = EscrowSetup & { escrow: Address };

export async function makeTestSignature(settings: Settings, { network }: Chain, setup: EscrowSetup): Promise<Hex> {
  const account = await loadAccount(settings, "approver");
  if (account.address !== setup.approver)
    throw new Error(`The approver's key is that of ${account.address}, but --approver is ${setup.approver}.`);
  const { domain, types, primaryType, message } = testMessage(network.chainId, setup);
  return account.signTypedData({ domain, types, primaryType, message });
}

/** The signature as the contract would accept it. Where there is none yet, it prints what to sign, and throws. */
export async function requireTestSignature(
  flags: Flags<{ signature?: Hex[] }>,
  settings: Settings,
  chain: Chain,
  planned: Planned,
): Promise<Hex | null> {
  const { name, chainId } = chain.network;
  const signature =
    flags.signature ?? (hasKey(settings, "approver") ? [await makeTestSignature(settings, chain, planned)] : undefined);
  if (!signature && name === "local") return null;

  const { escrow, feeRecipient, operator, approver } = planned;
  if (!signature) {
    note(
      "The approver must show that it can sign. On the machine with its key, run:",
      "",
      `  island-escrow deploy --test-signature --network ${name} --fee-recipient ${feeRecipient} --operator ${operator} --approver ${approver}`,
      "",
      "A hardware wallet or a Safe signs what follows instead.",
    );
  }
  const pins = { client: chain.client, chainId, escrow };
  const request = await typedDataRequest(pins, approver, testMessage(chainId, planned));
  const accepted = await collectSignature(pins, { ...flags, signature }, request);
  if (!accepted) throw new UsageError("The approver has not signed yet.");
  return accepted;
}
