/** An id that is a hash has up to 78 digits, which no heading has room for. */
export function titleOfGame(gameId: bigint): string {
  const digits = String(gameId);
  return `Game ${digits.length > 12 ? `${digits.slice(0, 4)}…${digits.slice(-4)}` : digits}`;
}
