// From readings to the alerts that hold. No I/O and no clock of its own. docs/alerts.yml has the same thresholds.
import { type Address, formatEther } from "viem";
import type { Alert } from "../feed/notices.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { SMALLEST_RETURN } from "../protocol/returns.ts";
import type { Block } from "../rpc/blocks.ts";
import type { InFlight } from "../store/transactions.ts";
import type { Finding } from "./foreign.ts";

const LONGEST_LAG_MS = 120_000;
const LONGEST_WAIT_MS = 120_000;

/** The codes that `alertsAbout` raises. */
export const GAME_ALERTS = ["deadline_near", "approval_waiting", "problem"] as const;

/** The latest of each reading. Those about the operator are made only by an oracle that holds its key. */
export interface Readings {
  head?: Block;
  /** All as of one block. `returned` is the USDC of all returns so far. */
  funds?: { block: number; balance: bigint; owed: bigint; returned: bigint };
  gas?: { operator: Address; wei: bigint };
  /** The first transaction in flight, for which all the others wait. */
  waiting?: Pick<InFlight, "sender" | "nonce" | "kind"> & { ms: number };
  isSignerFailing?: boolean;
  foreign: { escrow?: Finding; nonce?: Finding };
  games: Alert[];
  webhooksPending?: number;
  failures: number;
}

const minutes = (ms: number): string => `${Math.floor(ms / 60_000)} minutes`;

/** An alert is sent once for each cause. A date in the cause makes it a reminder, on which all replicas agree. */
export function alertsOf(readings: Readings, lagMs: number, lowGas: bigint, now: number): Alert[] {
  const { funds, gas, waiting, foreign, games } = readings;
  const time = new Date(now).toISOString();
  const [day, hour] = [time.slice(0, 10), time.slice(0, 13)];
  const alerts: Alert[] = [];

  if (funds && funds.balance < funds.owed) {
    const { block, balance, owed } = funds;
    const text = `The escrow holds ${formatUsdc(balance)} at block ${block}, but owes ${formatUsdc(owed)}.`;
    alerts.push({ code: "shortfall", cause: `${day}:${owed - balance}`, text });
  }
  if (funds && funds.balance - funds.owed >= SMALLEST_RETURN) {
    const surplus = funds.balance - funds.owed;
    const text = `The escrow holds ${formatUsdc(surplus)} more than it owes, which came by plain transfer. Its senders can ask for it back, unless the contract is release 1.`;
    // The cause counts all that was ever sent by mistake. So each mistake is told once, and a return or dust is no news.
    alerts.push({ code: "surplus", cause: String((surplus + funds.returned) / SMALLEST_RETURN), text });
  }
  for (const { cause, text } of Object.values(foreign)) alerts.push({ code: "foreign_transaction", cause, text });
  if (lagMs > LONGEST_LAG_MS)
    alerts.push({ code: "index_lag", cause: hour, text: `The index is ${minutes(lagMs)} behind.` });
  if (gas && gas.wei < lowGas) {
    const text = `The operator ${gas.operator} has ${formatEther(gas.wei)} ETH for gas, less than ${formatEther(lowGas)}.`;
    alerts.push({ code: "low_gas", cause: `${day}:${gas.operator}`, text });
  }
  if (readings.isSignerFailing) {
    const text = "The operator's key does not sign, so no transaction can be made.";
    alerts.push({ code: "signer_failing", cause: hour, text });
  }
  if (waiting && waiting.ms > LONGEST_WAIT_MS) {
    const { sender, nonce, kind, ms } = waiting;
    const text = `The ${kind} with nonce ${nonce} has waited ${minutes(ms)} to be mined, and holds up every other call.`;
    alerts.push({ code: "stuck_transaction", cause: `${sender}:${nonce}`, text });
  }
  return [...alerts, ...games];
}
