/** Every way that the oracle refuses a request. Programs switch on the codes, and a later release may add more. */
export const PROBLEMS = {
  invalid_message: {
    status: 400,
    title: "Invalid message",
    hint: "Correct the field named, and send the request again. A message that has changed needs a new signature.",
  },
  bad_signature: {
    status: 401,
    title: "Bad signature",
    hint: "Sign this exact message with the right key, in the EIP-712 domain named.",
  },
  wrong_referee: {
    status: 403,
    title: "Another referee's game",
    hint: "Sign with the key that opened the game, or open a game under another id.",
  },
  read_only: {
    status: 403,
    title: "Read-only oracle",
    hint: "Send the message to the oracle that holds the escrow's operator key.",
  },
  relay_off: {
    status: 403,
    title: "No relay",
    hint: "Deposit with a transaction of your own, which needs a little ETH.",
  },
  relay_cap_reached: {
    status: 403,
    title: "Relay cap reached",
    hint: "Deposit with a transaction of your own, or ask the operator to raise the cap.",
  },
  relay_too_costly: {
    status: 403,
    title: "Too costly to relay",
    hint: "Deposit with a transaction of your own, or from a wallet whose signature is cheaper to check.",
  },
  unknown_game: {
    status: 404,
    title: "Unknown game",
    hint: "Check the game id. A game begins with its referee's Open.",
  },
  no_transfer: {
    status: 404,
    title: "No such transfer",
    hint: "Give the hash of a mined transaction that sent USDC or USDbC straight to the escrow.",
  },
  not_found: { status: 404, title: "No such route", hint: "Check the method and the path." },
  conflict: {
    status: 409,
    title: "Conflict",
    hint: "A message cannot be changed once it is accepted. Send a higher revision, or use another game id.",
  },
  wrong_status: {
    status: 409,
    title: "Wrong status",
    hint: "Read the game, and send this message only in a status that allows it.",
  },
  not_a_depositor: {
    status: 409,
    title: "Not a depositor",
    hint: "Leave out the wallets listed, or wait until they have deposited.",
  },
  roster_mismatch: { status: 409, title: "Seats differ", hint: "Use the seats that the game was locked with." },
  stale_approval: {
    status: 409,
    title: "Not the current proposal",
    hint: "Read the game again, review its current proposal and sign that.",
  },
  already_deposited: {
    status: 409,
    title: "Already in",
    hint: "Pay nothing more. Join the game once the wallet's verdict is ok.",
  },
  deposit_refunded: {
    status: 409,
    title: "Refunded before",
    hint: "To join this game again, deposit with a transaction of your own, or from another wallet.",
  },
  deposit_released: {
    status: 409,
    title: "Released",
    hint: "To join this game again, wait for the refund, and deposit with a transaction of your own.",
  },
  authorization_expired: {
    status: 409,
    title: "Authorization expired",
    hint: "Sign again with a validBefore some minutes ahead, in Unix seconds.",
  },
  authorization_used: {
    status: 409,
    title: "Authorization used",
    hint: "A wallet can deposit by signature once in a game. Deposit with a transaction of your own, or from another wallet.",
  },
  insufficient_balance: {
    status: 409,
    title: "Too little USDC",
    hint: "Add USDC to the wallet on this chain, and try again.",
  },
  wallet_frozen: {
    status: 409,
    title: "Frozen address",
    hint: "Only USDC's issuer can lift a freeze. Until then, the address can neither send nor receive.",
  },
  token_paused: {
    status: 409,
    title: "USDC is paused",
    hint: "Try again once USDC's issuer has lifted the pause.",
  },
  wallet_not_deployed: {
    status: 409,
    title: "Wallet not deployed",
    hint: "Send any transaction from the wallet, which deploys it. Then post this again.",
  },
  wallet_not_updated: {
    status: 409,
    title: "Wallet not updated",
    hint: "Send any transaction from the wallet, which updates it. Then post this again.",
  },
  delegate_refuses: {
    status: 409,
    title: "Delegate refuses",
    hint: "Deposit with a transaction of your own, which needs a little ETH.",
  },
  relay_failed: {
    status: 409,
    title: "Relay failed",
    hint: "Sign again with another validBefore, or deposit with a transaction of your own.",
  },
  withdrawal_too_soon: {
    status: 409,
    title: "Too soon to withdraw",
    hint: "Ask again then, unless you have been seated. A refund of your own works at once, and needs a little ETH.",
  },
  not_final: {
    status: 409,
    title: "Not final yet",
    hint: "Nothing was stored. Ask again once the block is finalized, about 20 minutes after it was made.",
  },
  too_small: {
    status: 409,
    title: "Too small to queue",
    hint: "Ask the operator. The approver can return it by its hash, without the queue.",
  },
  return_impossible: {
    status: 409,
    title: "No way back",
    hint: "That money is lost: the contract cannot be upgraded, and no key can move it.",
  },
  too_large: { status: 413, title: "Too large", hint: "Send less. A transcript travels as its hash and its address." },
  rate_limited: {
    status: 429,
    title: "Too many requests",
    hint: "Wait for the seconds in Retry-After, and try again.",
  },
  too_many_at_once: {
    status: 429,
    title: "Too many at once",
    hint: "Let one of your other requests end, or wait for the seconds in Retry-After. Then try again.",
  },
  internal: {
    status: 500,
    title: "Internal error",
    hint: "Try again, and tell the operator if it lasts. Sending a message twice is safe.",
  },
  chain_unavailable: {
    status: 503,
    title: "Chain unavailable",
    hint: "This is not a no. Wait for the seconds in Retry-After, and try again.",
  },
  signer_unavailable: {
    status: 503,
    title: "Signer unavailable",
    hint: "Only /readyz says this. Messages are still taken, and their transactions go out once the key signs again.",
  },
  store_unavailable: {
    status: 503,
    title: "Database unavailable",
    hint: "Nothing was acknowledged. Wait for the seconds in Retry-After, and send it again.",
  },
  database_locked: {
    status: 503,
    title: "Database locked",
    hint: "Nothing was acknowledged. Wait for the seconds in Retry-After, and send it again.",
  },
} as const;

export type ProblemCode = keyof typeof PROBLEMS;

/** What a problem says for programs, beside its sentence for people. */
export interface ProblemMembers {
  field?: string;
  wallets?: readonly string[];
  recovered?: string | null;
  domain?: object;
  gameStatus?: string;
  /** The Unix time, in seconds, from which the same request will be taken. */
  notBefore?: string;
  hint?: string;
}

/** An RFC 9457 problem document. */
export interface ProblemDocument extends ProblemMembers {
  type: string;
  title: string;
  status: number;
  code: ProblemCode;
  detail: string;
  hint: string;
}

/** A refusal. The oracle throws it to refuse a request, and the client throws it again on the other side. */
export class Problem extends Error {
  override readonly name = "Problem";
  readonly code: ProblemCode;
  readonly document: ProblemDocument;

  constructor(code: ProblemCode, detail: string, members: ProblemMembers = {}) {
    super(detail);
    this.code = code;
    this.document = { type: `urn:island-escrow:${code}`, code, detail, ...PROBLEMS[code], ...members };
  }
}
