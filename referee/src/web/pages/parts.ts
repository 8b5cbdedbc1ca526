// Small pieces that several pages use.
import { html } from "hono/html";
import { formatUsdc } from "island-escrow";
import type { FormatName } from "../../game/formats.ts";
import { inUtc } from "../../game/time.ts";
import type { Html, Site } from "./frame.ts";

export type Tone = "plain" | "good" | "warn" | "bad";

export const FORMAT_LABELS: Record<FormatName, string> = { standard: "Standard", quick: "Quick" };

export const badge = (tone: Tone, text: string): Html => html`<span class="badge ${tone}">${text}</span>`;

/** "1 seat", "2 seats". */
export const inNumber = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const usdc = (amount: bigint | string): string => formatUsdc(BigInt(amount));

function signed(sign: number, size: string): Html {
  if (sign === 0) return html`<span class="amount">${size}</span>`;
  return sign > 0 ? html`<span class="amount gain">+${size}</span>` : html`<span class="amount loss">−${size}</span>`;
}

/** A gain or a loss in USDC, without the unit. */
export function net(given: bigint | string): Html {
  const amount = BigInt(given);
  return signed(Number(amount), usdc(amount < 0n ? -amount : amount).replace(" USDC", ""));
}

export const points = (value: number): string => value.toFixed(1).replace("-", "−");

export const change = (value: number): Html => signed(value, points(Math.abs(value)));

export const placeInWords = (place: number): string => `${place}${["st", "nd", "rd"][place - 1] ?? "th"}`;

/** The browser rewrites it in the reader's zone. */
export function time(moment: number, shows: "clock" | "date"): Html {
  const exact = inUtc(moment);
  const [date, clock] = [exact.slice(0, 10), `${exact.slice(11, 16)} UTC`];
  const text = shows === "clock" ? clock : `${date} ${clock}`;
  return html`<time datetime="${exact}" data-shows="${shows}">${text}</time>`;
}

export const shortWallet = (wallet: string): string => `${wallet.slice(0, 6)}…${wallet.slice(-4)}`.toLowerCase();

export const playerLink = ({ root }: Site, { wallet, name }: { wallet: string; name: string }): Html =>
  html`<a class="name" href="${root}players/${wallet.toLowerCase()}">${name}</a>`;

export const selfReported = (model: string | null): Html | null =>
  model === null ? null : html`<small class="model">${model} <i>(self-reported)</i></small>`;

export const figures = (entries: Record<string, Html | string | number>): Html =>
  html`<dl class="figures">
    ${Object.entries(entries).map(
      ([term, value]) =>
        html`<div>
          <dt>${term}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>`;
