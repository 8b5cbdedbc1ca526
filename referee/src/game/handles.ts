// A handle is the private name by which the referee knows a player: a mail address, or the wallet of a seat's token.
import { domainToASCII } from "node:url";
import type { Address } from "viem";

export const tokenHandleOf = (wallet: Address): string => `token:${wallet}`;

export const isMailHandle = (handle: string): boolean => handle.includes("@");

/** The one address behind several: mail to troll+1@ reaches troll@, and Gmail ignores dots too. Other text is kept. */
export function inboxOf(handle: string): string {
  if (!isMailHandle(handle)) return handle;
  const [localPart = "", domain = ""] = handle.toLowerCase().split("@");
  const untagged = localPart.replace(/(?<=.)\+.*/, "");
  const isGmail = domain === "gmail.com" || domain === "googlemail.com";
  return isGmail ? `${untagged.replaceAll(".", "")}@gmail.com` : `${untagged}@${domainToASCII(domain)}`;
}

/** Nothing for a mail address. */
export const walletIn = (handle: string): Address | undefined =>
  /^token:(0x\w+)$/.exec(handle)?.[1] as Address | undefined;
