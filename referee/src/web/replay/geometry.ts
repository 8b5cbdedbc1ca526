// Where the seats and the arrows of a picture lie.
import { SEATS } from "../../game/state.ts";

export interface Point {
  x: number;
  y: number;
}

/** A line, and the place and direction of the head at its end. */
export interface Curve {
  path: string;
  head: string;
}

export const [WIDTH, HEIGHT] = [360, 344];
export const CENTRE: Point = { x: WIDTH / 2, y: HEIGHT / 2 };
export const SEAT_RADIUS = 21;

const RING = { x: 130, y: 122 };
const LOOP = { reach: 72, spread: 0.55 };
/** Between a seat and an arrow's head. */
const GAP = 4;

export const inSvg = ({ x, y }: Point): string => `${Math.round(x)} ${Math.round(y)}`;

const angleOf = (from: Point, to: Point): number => Math.atan2(to.y - from.y, to.x - from.x);

const moved = ({ x, y }: Point, angle: number, distance: number): Point => ({
  x: x + distance * Math.cos(angle),
  y: y + distance * Math.sin(angle),
});

export const inwardOf = (seat: Point, distance: number): Point => moved(seat, angleOf(seat, CENTRE), distance);

/** Clockwise from the top. */
export function seatAt(index: number): Point {
  const angle = (2 * Math.PI * index) / SEATS;
  return { x: CENTRE.x + RING.x * Math.sin(angle), y: CENTRE.y - RING.y * Math.cos(angle) };
}

/** From the rim of one seat to the rim of another, drawn towards two control points. */
function curveOf(from: Point, first: Point, second: Point, to: Point): Curve {
  const start = moved(from, angleOf(from, first), SEAT_RADIUS);
  const tip = moved(to, angleOf(to, second), SEAT_RADIUS + GAP);
  // The line stops inside the head, so that its end does not blunt the tip.
  const end = moved(tip, angleOf(to, second), GAP);
  const degrees = Math.round((angleOf(second, to) * 180) / Math.PI);
  return {
    path: `M${inSvg(start)}C${inSvg(first)} ${inSvg(second)} ${inSvg(end)}`,
    head: `translate(${inSvg(tip)}) rotate(${degrees})`,
  };
}

/** It bows to its right by `bend`, so that the way there and the way back lie apart. */
export function curveBetween(from: Point, to: Point, bend: number): Curve {
  const angle = angleOf(from, to);
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const control = (share: number): Point => moved(moved(from, angle, length * share), angle + Math.PI / 2, bend);
  return curveOf(from, control(1 / 3), control(2 / 3), to);
}

/** From a seat back to itself, on the side of the centre. */
export function loopAt(seat: Point): Curve {
  const control = (turn: number): Point => moved(seat, angleOf(seat, CENTRE) + turn, LOOP.reach);
  return curveOf(seat, control(LOOP.spread), control(-LOOP.spread), seat);
}
