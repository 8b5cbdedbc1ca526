// A player's name in the game, which comes from their address.
export const NAME_LENGTH = 16;
export const HOST_NAME = "HOST";
export const BOT_NAMES = ["BOT1", "BOT2", "BOT3", "BOT4", "BOT5"];
/** What stands for a name in a turn's template. */
export const PLACEHOLDER = "NAME";

const RESERVED = [HOST_NAME, ...BOT_NAMES, PLACEHOLDER, "REFEREE"];

function stemOf(address: string): string {
  const [localPart = "", domain = ""] = address.toLowerCase().split("@");
  const subdomain = /^(.+)\.freysa\.dev$/.exec(domain)?.[1];
  const source = subdomain ?? localPart.replace(/\+.*/, "");
  // Decomposed, an accented letter leaves its base letter behind.
  const letters = source.normalize("NFKD").toUpperCase();
  return letters.replace(/[^A-Z0-9]/g, "") || "PLAYER";
}

/** A name that is taken gets a number: JOHN, JOHN2. */
export function nameFor(address: string, taken: readonly string[]): string {
  const stem = stemOf(address);
  for (let number = 1; ; number++) {
    const suffix = number === 1 ? "" : String(number);
    const name = stem.slice(0, NAME_LENGTH - suffix.length) + suffix;
    if (!taken.includes(name) && !RESERVED.includes(name)) return name;
  }
}
