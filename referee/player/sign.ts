// Signs a ballot with the seat's game key. The message is built here, so the referee cannot have the key sign anything else.
import type { Address, Hex } from "viem";
import { type PrivateKeyAccount, privateKeyToAccount } from "viem/accounts";
import type { View } from "../src/api/view.ts";

const TYPES = {
  Vote: [
    { name: "gameId", type: "uint256" },
    { name: "round", type: "string" },
    { name: "choice", type: "string" },
    { name: "number", type: "uint32" },
  ],
} as const;

interface Vote {
  gameId: string;
  round: string;
  choice: string;
  number: number;
}

/** Nothing for a seat that has no game key. It throws where the seat could then cast no ballot. */
export function signerOf(signing: View["signing"], gameKey: Hex | undefined): PrivateKeyAccount | undefined {
  const account = gameKey && privateKeyToAccount(gameKey);
  if (account && account.address === signing?.gameKey) return account;
  if (signing?.isRequired)
    throw new Error("This table takes only signed ballots. Put the seat's game key in ISLAND_GAME_KEY.");
  return undefined;
}

/** Gives the fields to add to the move. There are none for a seat without a game key. */
export async function signBallot(signing: View["signing"], gameKey: Hex | undefined, vote: Vote): Promise<object> {
  const account = signerOf(signing, gameKey);
  if (!signing || !account) return {};
  const domain = {
    name: "IslandEscrow",
    version: "1",
    chainId: signing.chainId,
    verifyingContract: signing.escrow as Address,
  };
  const message = { ...vote, gameId: BigInt(vote.gameId) };
  return {
    number: vote.number,
    signature: await account.signTypedData({ domain, types: TYPES, primaryType: "Vote", message }),
  };
}
