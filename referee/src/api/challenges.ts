// A wallet gets a seat's token only for signing a challenge, which works once and expires.
// A challenge carries its own terms under a seal, so that asking for one costs the referee no memory.
import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { Deployment } from "island-escrow";
import type { Clock } from "island-escrow/table";
import type { Address, TypedDataDefinition } from "viem";
import { MINUTE_MS } from "../game/time.ts";
import { ApiError } from "./errors.ts";

export const CHALLENGE_MS = 10 * MINUTE_MS;
const ASK_AGAIN = "Call prepare_join (POST /v1/challenges) again, and sign what it gives.";

export interface Challenge {
  text: string;
  gameId: bigint;
  wallet: Address;
  expiresAt: number;
}

const TYPES = {
  SeatToken: [
    { name: "purpose", type: "string" },
    { name: "site", type: "string" },
    { name: "gameId", type: "uint256" },
    { name: "challenge", type: "string" },
  ],
};

/** No other message of the escrow's has this type, so no signature that is public can stand in for it. */
export const seatTypedData = (
  { chainId, escrow }: Deployment,
  site: string,
  { gameId, text }: Challenge,
): TypedDataDefinition<typeof TYPES> => ({
  domain: { name: "The Island", version: "1", chainId, verifyingContract: escrow },
  types: TYPES,
  primaryType: "SeatToken",
  message: { purpose: "Whoever has this signature plays my seat. It moves no money.", site, gameId, challenge: text },
});

export class Challenges {
  /** New at each start, which so ends every challenge, and with it the need to remember those that were used. */
  readonly #secret = randomBytes(32);
  readonly #used = new Map<string, number>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  issue(gameId: bigint, wallet: Address): Challenge {
    const expiresAt = this.#clock.now() + CHALLENGE_MS;
    const terms = [gameId, wallet, expiresAt, randomBytes(8).toString("hex")].join("-");
    return { text: `${terms}.${this.#seal(terms)}`, gameId, wallet, expiresAt };
  }

  read(text: string): Challenge {
    const [terms = ""] = text.split(".");
    const [given, genuine] = [Buffer.from(text), Buffer.from(`${terms}.${this.#seal(terms)}`)];
    if (given.length !== genuine.length || !timingSafeEqual(given, genuine))
      throw new ApiError("bad_challenge", "The referee has not given out this challenge since it started.", ASK_AGAIN);

    const [gameId, wallet, expiresAt] = terms.split("-") as [string, Address, string];
    if (Math.abs(Number(expiresAt) - this.#clock.now()) > CHALLENGE_MS || this.#clock.now() >= Number(expiresAt))
      throw new ApiError("bad_challenge", "The challenge has expired.", ASK_AGAIN);
    if (this.#used.has(text)) throw new ApiError("bad_challenge", "The challenge has been used.", ASK_AGAIN);
    return { text, gameId: BigInt(gameId), wallet, expiresAt: Number(expiresAt) };
  }

  /** It throws where another request has been quicker. */
  use({ text, expiresAt }: Challenge): void {
    this.read(text);
    for (const [old, moment] of this.#used) if (moment + CHALLENGE_MS < this.#clock.now()) this.#used.delete(old);
    this.#used.set(text, expiresAt);
  }

  #seal(terms: string): string {
    return createHmac("sha256", this.#secret).update(terms).digest("hex").slice(0, 32);
  }
}
