// What a game's referee says of it. Decoding the game has checked that each address is an https: or mailto: one.
import type { Game } from "../../protocol/documents.ts";
import { card, facts, muted, name, outLink } from "../components/basics.ts";
import { type Child, h } from "../dom.ts";

/** The address is its own label, so that a link cannot pass for another. */
const link = (url: string): Child => url && outLink(url, h("code", {}, url));

export function announcementCard({ announcement, status }: Game): Child {
  if (!announcement) return undefined;
  const { title, description, seatsTaken, seatsFree, deadline, deadlineLabel } = announcement;
  const isOpen = status === "open";
  const lines: [string, Child][] = [
    ["To join", isOpen && link(announcement.joinUrl)],
    ["Seats", isOpen && seatsTaken + seatsFree > 0 && `${seatsTaken} taken, ${seatsFree} free`],
    ["Next deadline", deadline > 0 && [new Date(deadline * 1000).toUTCString(), " ", name(deadlineLabel)]],
    ["Rules", link(announcement.rulesUrl)],
    ["Transcript", link(announcement.transcriptUrl)],
  ];
  return card(
    "About this game",
    h("p", {}, h("b", {}, name(title))),
    description.split(/[\r\n]+/).map((line) => line && h("p", {}, name(line))),
    facts("facts", lines),
    muted("These are the referee's own words. They decide nothing about money."),
  );
}
