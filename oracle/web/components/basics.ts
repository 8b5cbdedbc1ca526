// The small parts that every page is made of.
import { usdcDecimal } from "../../protocol/amounts.ts";
import type { GameStatus } from "../../protocol/documents.ts";
import { type Child, h } from "../dom.ts";

export type Tone = "plain" | "good" | "warn" | "bad";

export const card = (title: string, ...children: Child[]): HTMLElement =>
  h("section", { className: "card" }, h("h2", {}, title), children);

export const badge = (text: string, tone: Tone = "plain"): HTMLElement =>
  h("span", { className: `badge ${tone}` }, text);

export const notice = (tone: Tone, title: string, ...children: Child[]): HTMLElement =>
  h(
    "div",
    { className: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" },
    h("strong", {}, title),
    children,
  );

export const muted = (...children: Child[]): HTMLElement => h("p", { className: "muted" }, children);

export const button = (kind: "primary" | "quiet", onclick: () => void, ...label: Child[]): HTMLButtonElement =>
  h("button", { type: "button", className: kind, onclick }, label);

export function form(submit: () => void, ...children: Child[]): HTMLElement {
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    submit();
  };
  return h("form", { onsubmit }, children);
}

/** Isolated, so that a name in a right-to-left script cannot reorder what stands beside it. */
export const name = (text: string): HTMLElement => h("bdi", { className: "name" }, text);

/** An address or a hash, always whole: a look-alike with the same two ends is cheap to make. */
export const hex = (value: string): HTMLElement => h("code", {}, value);

export const usdc = (amount: bigint): HTMLElement =>
  h("span", { className: "amount" }, usdcDecimal(amount), h("small", {}, " USDC"));

export const outLink = (href: string, label: Child): HTMLElement =>
  h("a", { href, target: "_blank", rel: "noreferrer" }, label);

/** A term with no value is left out. */
export const facts = (className: string, rows: [string, Child][]): HTMLElement =>
  h(
    "dl",
    { className },
    rows.map(([term, value]) => value && h("div", {}, h("dt", {}, term), h("dd", {}, value))),
  );

export type Row = [main: Child, aside: Child, below?: Child];

export const rows = (items: Row[]): HTMLElement =>
  h(
    "ul",
    { className: "rows" },
    items.map(([main, aside, below]) => h("li", {}, h("div", {}, main), below, aside)),
  );

const STATUS_TONES: Partial<Record<GameStatus, Tone>> = {
  open: "good",
  awaiting_approval: "warn",
  rejected: "bad",
  settling: "good",
  settled: "good",
};

export const statusBadge = (status: GameStatus): HTMLElement => badge(status.replace("_", " "), STATUS_TONES[status]);

export function timeLeft(deadline: number): HTMLElement {
  const minutes = Math.floor((deadline - Date.now() / 1000) / 60);
  const [days, hours] = [Math.floor(minutes / 1440), Math.floor(minutes / 60) % 24];
  const text = minutes < 0 ? "none" : days > 0 ? `${days} d ${hours} h` : `${hours} h ${minutes % 60} min`;
  return h(
    "span",
    { className: days < 1 ? "urgent" : "", title: `Until ${new Date(deadline * 1000).toUTCString()}` },
    text,
  );
}
