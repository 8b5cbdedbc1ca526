// The host's money. Players who act together can beat its seat again and again, so its losses have a daily limit.
import type { HouseSeat, TableEvent } from "island-escrow/table";
import { HOST_NAME } from "../game/names.ts";
import type { Game } from "../game/state.ts";
import { DAY_MS } from "../game/time.ts";
import type { Context } from "./context.ts";

/** It is no fault. A bot takes the seat. */
export class HostRests extends Error {}

export const hostLimitOf = ({ store, hostLimit }: Context): bigint => store.controls.amount("host limit", hostLimit);

/** A stake that is still in play counts as lost. */
export const hostLossOf = ({ store, clock }: Context): bigint => store.hostStakes.lostSince(clock.now() - DAY_MS);

export const mayHostStake = (context: Context, stake: bigint): boolean =>
  hostLossOf(context) + stake <= hostLimitOf(context);

/** The same seat, which deposits in this game only within the limit. */
export function withinLimit(context: Context, { id, terms }: Game, seat: Exclude<HouseSeat, string>): HouseSeat {
  const { store, clock } = context;
  const deposit: typeof seat.player.deposit = async (request) => {
    if (!store.hostStakes.has(id)) {
      if (!mayHostStake(context, terms.buyIn)) throw new HostRests();
      store.hostStakes.add(id, terms.buyIn, clock.now());
    }
    return seat.player.deposit(request);
  };
  return { ...seat, player: { ...seat.player, deposit } };
}

export function followHostStake({ store }: Context, gameId: bigint, event: TableEvent): void {
  const isLeftOut = event.type === "locked" && !event.seats.some(({ kind }) => kind === "host");
  if (isLeftOut || event.type === "cancelled") store.hostStakes.noteRefunded(gameId);
  const prize = event.type === "paid" && event.prizes.find(({ name }) => name === HOST_NAME);
  if (prize) store.hostStakes.noteWon(gameId, prize.amount);
}
