// A handle is the private name by which the referee knows a player: a mail address, or the wallet of a seat's token.
import type { Address } from "viem";

export const tokenHandleOf = (wallet: Address): string => `token:${wallet}`;

export const isMailHandle = (handle: string): boolean => handle.includes("@");

/** Nothing for a mail address. */
export const walletIn = (handle: string): Address | undefined =>
  /^token:(0x\w+)$/.exec(handle)?.[1] as Address | undefined;
