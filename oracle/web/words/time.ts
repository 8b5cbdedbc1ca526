/** A length of time in its two largest units, such as "6 d 23 h". */
export function spanOf(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  const days = Math.floor(hours / 24);
  if (days > 0) return `${days} d ${hours % 24} h`;
  if (hours > 0) return `${hours} h ${minutes % 60} min`;
  return minutes > 0 ? `${minutes} min ${seconds % 60} s` : `${Math.max(seconds, 0)} s`;
}

/** A Unix time, such as "Tue, 05 Jan 2027 00:44 UTC". */
export const dateOf = (seconds: number): string => new Date(seconds * 1000).toUTCString().replace(/:\d\d GMT/, " UTC");
