// island-escrow/table: fills one game's table for a referee, and carries on after a crash.
export { Alarm } from "../protocol/alarm.ts";
export { printable, printableJson } from "../protocol/text.ts";
export { type Clock, SYSTEM_CLOCK } from "../protocol/time.ts";
export type { Claim } from "./commands.ts";
export { describeFault, openTable, type TableOptions } from "./open.ts";
export { type Entrant, type Match, openStakes, type Stakes } from "./stakes.ts";
export type { TableEvent } from "./state.ts";
export { forgetEndedTables, type Kept, type TableStore, unfinishedTables } from "./store.ts";
export type { Standing, Table, TableResult } from "./table.ts";
export type { HouseSeat } from "./terms.ts";
