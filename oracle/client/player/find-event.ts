// Finding the transaction that somebody else has sent for a player.
import { type Link, readActivity } from "../../escrow/contract.ts";
import { decodeLog } from "../../escrow/logs.ts";
import { readPage } from "../../escrow/walk.ts";
import type { EscrowEvent } from "../../games/ledger.ts";
import { readBlock } from "../../rpc/blocks.ts";
import { outlastLag } from "../../rpc/lag.ts";
import { LogWindow } from "../../rpc/log-window.ts";
import type { OfferPins } from "./offer.ts";

/** The escrow's latest call. */
export async function readTop({ chain, escrow }: OfferPins): Promise<Link> {
  const head = await readBlock(chain, "latest");
  return outlastLag(() => readActivity({ client: chain.client, address: escrow }, head.hash));
}

/** The latest event after the call `floor` that passes the test. Once it is found, the chain's reads show it. */
export async function findEvent(
  pins: OfferPins,
  floor: Link,
  isWanted: (event: EscrowEvent) => boolean,
): Promise<EscrowEvent | undefined> {
  const walker = { chain: pins.chain, escrow: pins.escrow, window: new LogWindow(), finalizedBlock: 0 };
  let link = await readTop(pins);
  while (link.serial > floor.serial) {
    const { logs, next } = await outlastLag(() => readPage(walker, link, floor));
    const found = logs.map(decodeLog).findLast(isWanted);
    if (found) {
      pins.chain.client.readNoOlderThan(found.blockNumber);
      return found;
    }
    link = next;
  }
  return undefined;
}
