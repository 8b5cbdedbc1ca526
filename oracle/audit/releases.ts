// Which of the operator's refunds a game's Releases and Withdrawals explain. Each names one deposit, but `refundFor` names
// only the wallet. So a refund that is on its way while the wallet withdraws and deposits again lands on the new deposit.
import type { Address } from "viem";
import type { Deposit } from "../games/ledger.ts";
import type { Withdrawal } from "../protocol/exits.ts";
import type { Signed } from "../protocol/messages.ts";

export interface Releases {
  /** The wallet took this deposit back itself. */
  withdrawn(deposit: Deposit): void;
  /** The wallet has signed a Withdrawal, which counts as a Release of its own. Seen again, it counts no more. */
  consented(withdrawal: Withdrawal): void;
  /** Whether a Release explains the operator's refund of this deposit. It then explains no other. */
  spend(deposit: Deposit): boolean;
}

/** Give it the refunds of one game in the order of the chain. */
export function trackReleases(releases: Signed<"Release">[]): Releases {
  const keyOf = (wallet: Address, transaction: string): string => `${wallet} ${transaction}`;
  const unspent = new Set(releases.map(({ message }) => keyOf(message.wallet, message.depositTransaction)));
  const consents = new Set<string>();
  /** By wallet, the deposits that it withdrew before the operator could refund them. */
  const overtaken = new Map<Address, Set<string>>();

  return {
    withdrawn({ wallet, transactionHash }) {
      overtaken.set(wallet, (overtaken.get(wallet) ?? new Set<string>()).add(keyOf(wallet, transactionHash)));
    },
    consented({ wallet, depositTransaction }) {
      const key = keyOf(wallet, depositTransaction);
      if (!consents.has(key)) unspent.add(key);
      consents.add(key);
    },
    spend({ wallet, transactionHash }) {
      const candidates = [keyOf(wallet, transactionHash), ...(overtaken.get(wallet) ?? [])];
      const release = candidates.find((key) => unspent.has(key));
      return release !== undefined && unspent.delete(release);
    },
  };
}
