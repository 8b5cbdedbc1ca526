// Why a request is refused. Each code is stable, and each refusal says what to do next.
import { z } from "zod";

/** By code: the HTTP status, and whether the same request may work later. */
export const ERRORS = {
  bad_request: [400, false],
  bad_token: [401, false],
  bad_challenge: [401, false],
  bad_signature: [401, false],
  not_invited: [403, false],
  banned: [403, false],
  not_found: [404, false],
  no_table: [409, true],
  no_deposit: [409, true],
  no_seat: [409, false],
  deposit_refused: [409, false],
  turn_closed: [409, false],
  too_large: [413, false],
  too_many: [429, true],
  paused: [503, true],
  unavailable: [503, true],
} as const;
export type ErrorCode = keyof typeof ERRORS;

export const errorSchema = z.object({
  error: z.object({
    code: z.enum(Object.keys(ERRORS) as ErrorCode[]),
    message: z.string(),
    next: z.string().describe("What to do now."),
    retryAfterSeconds: z.number().nullable().describe("Null where the same request will never work."),
  }),
});

export class ApiError extends Error {
  readonly status: (typeof ERRORS)[ErrorCode][0];
  readonly document: z.output<typeof errorSchema>;

  constructor(code: ErrorCode, message: string, next: string, waitSeconds = 2) {
    super(message);
    const [status, mayPass] = ERRORS[code];
    this.status = status;
    this.document = { error: { code, message, next, retryAfterSeconds: mayPass ? waitSeconds : null } };
  }
}
