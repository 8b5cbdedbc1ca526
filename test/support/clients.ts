// The package's own clients, on the tests' keys.
import { privateKeyToAccount } from "viem/accounts";
import { connect, createApprover, createPlayer, createReferee } from "../../oracle/client/index.ts";
import { approver, referee } from "./chain.ts";

export const accountOf = (wallet) => (wallet.privateKey ? privateKeyToAccount(wallet.privateKey) : wallet);

const optionsOf = (chain, { url }) => ({ url, chainId: chain.chainId, escrow: chain.address });

export const refereeOf = (chain, oracle, options = {}) =>
  createReferee({ ...optionsOf(chain, oracle), account: accountOf(referee), ...options });

export const playerOf = async (chain, wallet) =>
  createPlayer({ chain: await connect({ rpcUrls: [chain.url] }), escrow: chain.address, account: accountOf(wallet) });

export async function approverOf(chain, oracle, options = {}) {
  const { client } = await connect({ rpcUrls: [chain.url] });
  const pins = { ...optionsOf(chain, oracle), referees: [referee.address], client };
  return createApprover({ ...pins, account: accountOf(approver), ...options });
}

/** Approves a game's result, whatever its warnings. */
export async function approve(person, gameId) {
  const review = await person.review(gameId);
  const codes = review.warnings.map(({ code }) => code);
  return person.approve(review, codes);
}
