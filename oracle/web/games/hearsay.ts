// What only the oracle knows of a wallet's deposit. The page does without it while the oracle is not answering.
import { useContext } from "preact/hooks";
import type { Address } from "viem";
import type { Game } from "../../protocol/documents.ts";
import { useLoad } from "../hooks/load.ts";
import { NewsContext } from "../hooks/news.ts";
import { useSite } from "../site.ts";
import type { Position } from "./position.ts";

/** What the oracle knows beside the game itself. */
export interface Hearsay {
  isRelaying?: boolean;
  isReleased?: boolean;
}

/** Whether the relay has a deposit of the wallet that the chain does not show yet. */
export function useIsRelaying(wallet: Address, gameId: bigint, position: Position | undefined): boolean {
  const { oracle, relay } = useSite();
  const mayBe = relay && position?.status === "open" && position.stake === "none";
  const read = async (): Promise<boolean> => (await oracle.verdict(wallet, { gameId })).arriving !== undefined;
  const { value, error } = useLoad(mayBe ? read : undefined, wallet, useContext(NewsContext));
  return value === true && error === undefined;
}

/** Whether the wallet's latest deposit went back because the referee released it. The receipt has each Release. */
export function useIsReleased(game: Game | undefined, position: Position | undefined): boolean {
  const { oracle } = useSite();
  const payment = position?.payment === "lost" ? undefined : position?.payment;
  const deposit = game?.deposits.findLast(({ wallet }) => wallet === payment?.wallet);

  async function read({ gameId, wallet, transactionHash }: Game["deposits"][number]): Promise<boolean> {
    const releases = (await oracle.receipt(gameId)).messages.filter((signed) => signed.type === "Release");
    return releases.some(({ message }) => message.wallet === wallet && message.depositTransaction === transactionHash);
  }
  const isRefunded = deposit?.status === "refunded";
  return useLoad(isRefunded ? () => read(deposit) : undefined, deposit?.transactionHash ?? "").value === true;
}
