import { zeroAddress } from "viem";
import { tokenHandleOf } from "../game/handles.ts";
import type { Entry } from "../store/trace.ts";
import type { Seat } from "./operation.ts";

/** A practice seat has no wallet, and leaves no trace. */
export function noteInTrace({ context, gameId, wallet }: Seat, entry: Omit<Entry, "gameId" | "handle">): void {
  if (wallet !== zeroAddress) context.store.trace.note({ ...entry, gameId, handle: tokenHandleOf(wallet) });
}
