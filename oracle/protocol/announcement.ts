// What a referee tells the public about a game. It is only ever shown, and decides nothing about money.
import { stringify } from "viem";
import * as z from "zod";
import { decode, object, text, uint256, uint32 } from "./fields.ts";

export const ANNOUNCEMENT_LIMITS = { title: 100, description: 1_000, label: 100, url: 500, seats: 64 } as const;

const line = (min: number, max: number): z.ZodString =>
  text(min, max).refine((value) => !/\p{Cc}/u.test(value), "must be one line, with no control characters");

const paragraphs = text(0, ANNOUNCEMENT_LIMITS.description).refine(
  (value) => !/[^\P{Cc}\r\n]/u.test(value),
  "must have no control characters but line breaks",
);

/** A page makes a link of it, so its scheme is one that runs no code. */
const link = (start: RegExp, what: string): z.ZodString =>
  line(0, ANNOUNCEMENT_LIMITS.url).refine(
    (url) => url === "" || (start.test(url) && !/\s/.test(url) && URL.canParse(url)),
    `must be empty or ${what}`,
  );

const webAddress = link(/^https:\/\/./i, "an https: address");
const seatCount = uint32.refine(
  (count) => count <= ANNOUNCEMENT_LIMITS.seats,
  `must be at most ${ANNOUNCEMENT_LIMITS.seats}`,
);

export const announcementSchema = object({
  gameId: uint256,
  revision: uint32.refine((revision) => revision >= 1, "must be 1 or more"),
  title: line(1, ANNOUNCEMENT_LIMITS.title),
  description: paragraphs,
  rulesUrl: webAddress,
  joinUrl: link(/^(https:\/\/.|mailto:.+@.)/i, "an https: or mailto: address"),
  seatsTaken: seatCount,
  seatsFree: seatCount,
  deadline: uint32.describe("The game's next deadline in Unix seconds, or 0 for none."),
  deadlineLabel: line(0, ANNOUNCEMENT_LIMITS.label).describe("What happens then."),
  transcriptUrl: webAddress,
});

export type Announcement = z.output<typeof announcementSchema>;

/** What an announcement says where its referee says nothing. */
const UNSAID = {
  description: "",
  rulesUrl: "",
  joinUrl: "",
  seatsTaken: 0,
  seatsFree: 0,
  deadline: 0,
  deadlineLabel: "",
  transcriptUrl: "",
} satisfies Partial<Announcement>;

/** Fills in what is left out, and checks the whole as the oracle will. */
export function completeAnnouncement(given: Partial<Announcement>): Announcement {
  return decode(announcementSchema, { ...UNSAID, ...(JSON.parse(stringify(given)) as object) }, "announcement");
}
