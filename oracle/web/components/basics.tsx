// The small parts that every page is made of.
import type { ComponentChildren, VNode } from "preact";
import { usdcGrouped } from "../../protocol/amounts.ts";
import type { GameStatus } from "../../protocol/documents.ts";
import { titleOfStatus } from "../words/names.ts";

export type Tone = "plain" | "good" | "warn" | "bad";

export interface Parent {
  children?: ComponentChildren;
}

export function Card({ title, children }: Parent & { title: string }): VNode {
  return (
    <section class="card">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Badge({ tone = "plain", children }: Parent & { tone?: Tone }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone = "plain", title, children }: Parent & { tone?: Tone; title: string }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <strong>{title}</strong>
      <div>{children}</div>
    </div>
  );
}

export function Muted({ children }: Parent): VNode {
  return <p class="muted">{children}</p>;
}

interface ButtonProps extends Parent {
  /** A page has at most one `main` button. */
  kind?: "main" | "quiet" | "link";
  /** Without it, the button submits its form. */
  onPress?: () => void;
  disabled?: boolean;
}

export function Button({ kind = "quiet", onPress, disabled, children }: ButtonProps): VNode {
  return (
    <button type={onPress ? "button" : "submit"} class={kind} onClick={onPress} disabled={disabled}>
      {children}
    </button>
  );
}

/** The policy lets no form go anywhere, so each is handled here. */
export function Form({ onSubmit, children }: Parent & { onSubmit: () => void }): VNode {
  function submit(event: Event): void {
    event.preventDefault();
    onSubmit();
  }
  return <form onSubmit={submit}>{children}</form>;
}

interface LookupProps extends Parent {
  label: string;
  value: string;
  onInput: (value: string) => void;
}

/** A field for an id, an address or a hash, with its button beside it. */
export function Lookup({ label, value, onInput, children }: LookupProps): VNode {
  return (
    <div class="finder">
      <label>
        {label}
        <input
          autocapitalize="off"
          spellcheck={false}
          value={value}
          onInput={({ currentTarget }) => onInput(currentTarget.value)}
        />
      </label>
      {children}
    </div>
  );
}

/** Isolated, so that a name in a right-to-left script cannot reorder what stands beside it. */
export function Name({ children }: Parent): VNode {
  return <bdi class="name">{children}</bdi>;
}

/** "A, B, and C", in that order whatever their scripts. */
export function Names({ names }: { names: readonly string[] }): VNode {
  const parts = new Intl.ListFormat("en").formatToParts(names);
  return <>{parts.map(({ type, value }) => (type === "element" ? <Name>{value}</Name> : value))}</>;
}

/** Someone's own words, with the lines that they typed. */
export function Lines({ text }: { text: string }): VNode {
  const lines = text.replaceAll("\t", " ").split(/[\r\n]+/);
  return <div class="lines">{lines.map((line) => line && <p dir="auto">{line}</p>)}</div>;
}

/** An address or a hash, always whole: a look-alike with the same two ends is cheap to make. */
export function Hash({ value }: { value: string }): VNode {
  return <code>{value}</code>;
}

export function Usdc({ amount }: { amount: bigint }): VNode {
  return (
    <span class="amount">
      {usdcGrouped(amount)}
      <small> USDC</small>
    </span>
  );
}

export function OutLink({ href, children }: Parent & { href: string }): VNode {
  return (
    <a href={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

export type Fact = [term: string, value: ComponentChildren];

/** A term with no value is left out. */
export function Facts({ rows, look = "facts" }: { rows: Fact[]; look?: string }): VNode {
  const given = rows.filter(([, value]) => value);
  return (
    <dl class={look}>
      {given.map(([term, value]) => (
        <div>
          <dt>{term}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** One line of a `<ul class="rows">`. */
export function Row({ wallet, aside, children }: Parent & { wallet?: string; aside?: ComponentChildren }): VNode {
  return (
    <li>
      <div>{children}</div>
      {wallet && <Hash value={wallet} />}
      {aside}
    </li>
  );
}

export function Bullets({ items }: { items: string[] }): VNode {
  return (
    <ul class="bullets">
      {items.map((item) => (
        <li>{item}</li>
      ))}
    </ul>
  );
}

const STATUS_TONES: Partial<Record<GameStatus, Tone>> = { open: "good", awaiting_approval: "warn", rejected: "bad" };

export function StatusBadge({ status }: { status: GameStatus }): VNode {
  return <Badge tone={STATUS_TONES[status]}>{titleOfStatus(status)}</Badge>;
}

interface TickProps extends Parent {
  tone?: Tone;
  value: string;
  /** The values that are ticked, of all in its group. */
  ticked: string[];
  onChange: (ticked: string[]) => void;
}

export function Tick({ tone = "plain", value, ticked, onChange, children }: TickProps): VNode {
  const isTicked = ticked.includes(value);
  const toggle = (): void => onChange(isTicked ? ticked.filter((other) => other !== value) : [...ticked, value]);
  return (
    <label class={`notice tick ${tone}`}>
      <input type="checkbox" checked={isTicked} onChange={toggle} />
      <strong>{children}</strong>
    </label>
  );
}
