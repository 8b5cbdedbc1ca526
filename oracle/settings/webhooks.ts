// The settings of webhooks. A URL and a secret must not reach an error, so none here repeats a value.
import * as z from "zod";
import { formatOf, WEBHOOK_FORMATS } from "../feed/formats.ts";
import { type Receiver, receiversOf } from "../feed/receivers.ts";
import { GAME_STATUSES } from "../protocol/documents.ts";
import { address, decode, list, parseJson } from "../protocol/fields.ts";
import { Problem } from "../protocol/problems.ts";

const MOST_RECEIVERS = 16;

/** Standard Webhooks asks for a key of at least 24 bytes, which is 32 characters of base64. */
export const SECRET = /^(whsec_)?([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;
export const SECRET_RULE = "must be whsec_ and at least 24 bytes in base64, such as `openssl rand -base64 32` prints";

/** A misspelt status would match nothing, and its receiver would wait in silence. Alerts can be the operator's own. */
const PATTERN = new RegExp(`^(\\*|game\\.(\\*|${GAME_STATUSES.join("|")})|alert\\.(\\*|\\w+))$`);

const NAME_RULE = "must be 1 to 32 letters, digits, hyphens or underscores";
const URL_RULE = "must be a URL that begins with http:// or https://";
const EVENT_RULE = "must be game.<status>, alert.<code>, game.*, alert.* or *";
const NOT_EMPTY = "must not be empty: leave it out to get all";

const receiverSchema = z
  .strictObject(
    {
      name: z.string(NAME_RULE).regex(/^[\w-]{1,32}$/, NAME_RULE),
      url: z.url({ protocol: /^https?$/, error: URL_RULE }),
      secret: z.string(SECRET_RULE).regex(SECRET, SECRET_RULE).optional(),
      format: z.enum(WEBHOOK_FORMATS, `must be one of ${WEBHOOK_FORMATS.join(", ")}`).optional(),
      events: list(z.string(EVENT_RULE).regex(PATTERN, EVENT_RULE), 64).min(1, NOT_EMPTY).optional(),
      referees: list(address, 64).min(1, NOT_EMPTY).optional(),
    },
    "must be an object with only name, url, secret, format, events and referees",
  )
  // A chat checks no signature, and a program should.
  .refine(({ url, format, secret }) => secret ?? (format ?? formatOf(url)) !== "standard", {
    path: ["secret"],
    error: "is missing",
    when: ({ issues }) => issues.length === 0,
  });

export function parseReceivers(text: string): Receiver[] {
  try {
    return receiversOf(undefined, decode(list(receiverSchema, MOST_RECEIVERS), parseJson(text, "It"), "It"));
  } catch (error) {
    throw error instanceof Problem
      ? new RangeError(error.message.replace(/^\[/, "Its entry ["), { cause: error })
      : error;
  }
}
