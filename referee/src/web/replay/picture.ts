// Draws the table: six seats around an island, with arrows between them.
import { html } from "hono/html";
import type { Seat } from "island-escrow";
import { SEATS } from "../../game/state.ts";
import type { Html } from "../pages/frame.ts";
import { CENTRE, type Curve, curveBetween, HEIGHT, inSvg, inwardOf, loopAt, seatAt, WIDTH } from "./geometry.ts";

export interface SeatMark extends Pick<Seat, "name" | "kind"> {
  isEjected: boolean;
  /** It is ejected at this very moment. */
  isLeaving?: boolean;
  hasWon?: boolean;
  votes?: number;
}

export interface Arrow {
  /** `silence` is the vote against oneself of a player who filed no ballot. */
  kind: "message" | "eject" | "win" | "silence";
  from: string;
  to: string;
  /** A ballot that stands from an earlier pass. */
  isUnchanged?: boolean;
}

interface Scene {
  seats: SeatMark[];
  arrows?: Arrow[];
  /** It stands in the middle, which only a scene with no arrows has room for. */
  caption?: string | undefined;
}

const BARB = "M0 0l-11 -5.5v11z";

/** Each kind has a line and a head of its own, so that no reader needs its colour. */
const ARROWS: Record<Arrow["kind"], { meaning: string; bend: number; head: string }> = {
  message: { meaning: "message", bend: 21, head: "M-7 -4.5l7 4.5l-7 4.5" },
  eject: { meaning: "ballot to eject", bend: 7, head: BARB },
  win: {
    meaning: "ballot to win",
    bend: 18,
    head: "M2 0l-7 2.7l-.4 7.3l-4.6 -5.7l-7 1.9l4 -6.2l-4 -6.2l7 1.9l4.6 -5.7l.4 7.3z",
  },
  silence: { meaning: "self-vote by silence", bend: 0, head: BARB },
};

const SHORE = "M180 44c48 -4 88 28 112 62s10 78 2 122s-62 70 -112 72s-92 -24 -114 -64s-14 -84 2 -126s64 -62 112 -66z";
const CROWN = "M-13 8l-3 -17l9 7l7 -11l7 11l9 -7l-3 17z";
/** A name with more letters is set smaller, to fit beside the edge. */
const LONG_NAME = 10;

/** BOT3 gives B3, so that the bots can be told apart. */
const initialsOf = (name: string): string => name.charAt(0) + (/.(\d)$/.exec(name)?.[1] ?? "");

/** The class that gives a seat its colour, in the picture and in the text beside it. */
export const colourOf = (index: number, { kind }: Pick<Seat, "kind">): string =>
  kind === "player" ? `seat-${index}` : "house";

function seatOf(seat: SeatMark, index: number): Html {
  const { name, kind, isEjected, isLeaving, hasWon, votes } = seat;
  const at = seatAt(index);
  const isAbove = at.y < CENTRE.y;
  const states = [colourOf(index, seat), isEjected && "ejected", isLeaving && "leaving", hasWon && "winner"];
  return html`<g
    class="seat ${states.filter(Boolean).join(" ")}"
    data-seat="${name}"
    transform="translate(${inSvg(at)})"
  >
    <rect x="-21" y="-21" width="42" height="42" rx="${kind === "player" ? 21 : 10}" />
    ${isEjected || isLeaving ? html`<path class="cross" d="M-8 -8l16 16m0 -16l-16 16" />` : html`<text class="initials" y="6">${initialsOf(name)}</text>`}
    <text class="${name.length > LONG_NAME ? "long" : ""}" y="${isAbove ? -29 : 38}">${name}</text>
    ${hasWon && html`<path class="crown" d="${CROWN}" transform="translate(0 ${isAbove ? 38 : -34})" />`}
    ${votes ? html`<g class="votes" transform="translate(${at.x < CENTRE.x - 1 ? -27 : 27} ${isAbove ? -8 : 8})"><circle r="11" /><text y="4.5">${votes}</text></g>` : null}
  </g>`;
}

const openSeatOf = (index: number): Html =>
  html`<circle class="open" r="21" transform="translate(${inSvg(seatAt(index))})" />`;

const strokeOf = (kind: Arrow["kind"], { path, head }: Curve): Html =>
  html`<path d="${path}" /><path class="head" d="${ARROWS[kind].head}" transform="${head}" />`;

function arrowOf({ kind, from, to, isUnchanged }: Arrow, seats: SeatMark[]): Html {
  const placeOf = (name: string) => seatAt(seats.findIndex((seat) => seat.name === name));
  const curve = from === to ? loopAt(placeOf(from)) : curveBetween(placeOf(from), placeOf(to), ARROWS[kind].bend);
  const label =
    kind === "silence" && html`<text transform="translate(${inSvg(inwardOf(placeOf(from), 72))})" y="4">silent</text>`;
  return html`<g class="arrow ${kind} ${isUnchanged && "unchanged"}" data-between="${from} ${to}">
    ${strokeOf(kind, curve)}${label}
  </g>`;
}

function descriptionOf(seats: SeatMark[]): string {
  const names = seats.map(({ name, kind, isEjected, isLeaving }) => {
    const notes = [kind !== "player" && "house", (isEjected || isLeaving) && "ejected"].filter(Boolean);
    return notes.length > 0 ? `${name} (${notes.join(", ")})` : name;
  });
  return `The table: ${names.join(", ") || "nobody yet"}.`;
}

export function picture({ seats, arrows = [], caption }: Scene): Html {
  const places = Array.from({ length: SEATS }, (_, i) => (seats[i] ? seatOf(seats[i], i) : openSeatOf(i)));
  return html`<svg class="picture" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${descriptionOf(seats)}">
    <path class="shore" d="${SHORE}" />
    ${caption && html`<text class="caption" x="${CENTRE.x}" y="${CENTRE.y + 6}">${caption}</text>`}
    ${arrows.map((arrow) => arrowOf(arrow, seats))} ${places}
  </svg>`;
}

const SAMPLE: Curve = { path: "M1 10h28", head: "translate(33 10)" };

export const legend = (kinds: Arrow["kind"][]): Html =>
  html`<ul class="legend">
    ${kinds.map(
      (kind) =>
        html`<li>
          <svg class="arrow ${kind}" viewBox="0 0 36 20" aria-hidden="true">${strokeOf(kind, SAMPLE)}</svg>
          ${ARROWS[kind].meaning}
        </li>`,
    )}
  </ul>`;
