// What a player who has paid sends a referee, to ask for a seat.

export interface SeatRequest {
  wallet: string;
  gameId: bigint | string;
  /** The wallet's Join proof. */
  proof: string;
}

/** `joinUrl` is the announcement's. */
export const isJoinedByMail = (joinUrl: string): boolean => /^mailto:/i.test(joinUrl);

/**
 * The handle to sign. A phone adds a space after a word, and a capital at its start. Either would make a proof for
 * another handle. A referee that reads mail knows each sender by their address in lower case.
 */
export function handleFor(typed: string, joinUrl: string): string {
  return isJoinedByMail(joinUrl) ? typed.trim().toLowerCase() : typed.trim();
}

export function seatRequestLines({ wallet, gameId, proof }: SeatRequest): string[] {
  return ["JOIN", `WALLET: ${wallet}`, `GAME: ${gameId}`, `PROOF: ${proof}`];
}

/** The referee's mailto: address, with `lines` as the mail's body (RFC 6068). Its own subject is kept. */
export function mailtoWith(joinUrl: string, lines: string[]): string {
  const { pathname, search } = new URL(joinUrl);
  // URLSearchParams would write a space as +, which a mail program shows as it is.
  const fields = search.slice(1).split("&");
  const subject = fields.find((field) => /^subject=/i.test(field)) ?? "subject=JOIN";
  return `mailto:${pathname}?${subject}&body=${encodeURIComponent(lines.join("\r\n"))}`;
}
