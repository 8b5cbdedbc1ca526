// A player's name in the game.
export const NAME_LENGTH = 16;
export const HOST_NAME = "HOST";
export const BOT_NAMES = ["BOT1", "BOT2", "BOT3", "BOT4", "BOT5"];
/** What stands for a name in a turn's template. */
export const PLACEHOLDER = "NAME";

/** Their hosts give each agent a subdomain, under which all have the same local part. */
export const NAME_DOMAINS = ["freysa.dev"];

const RESERVED = [HOST_NAME, ...BOT_NAMES, PLACEHOLDER, "REFEREE"];

/** The part of a mail address that its name is made from. */
function stemOf(address: string, nameDomains: readonly string[]): string {
  const [localPart = "", domain = ""] = address.toLowerCase().split("@");
  const parent = nameDomains.find((name) => domain.endsWith(`.${name}`));
  return parent ? domain.slice(0, -parent.length - 1) : localPart.replace(/\+.*/, "");
}

/** From a mail address, or from what a player has asked for. A name that is taken gets a number: JOHN, JOHN2. */
export function nameFor(text: string, taken: readonly string[], nameDomains = NAME_DOMAINS): string {
  // Decomposed, an accented letter leaves its base letter behind.
  const letters = (text.includes("@") ? stemOf(text, nameDomains) : text).normalize("NFKD").toUpperCase();
  const stem = letters.replace(/[^A-Z0-9]/g, "") || "PLAYER";
  for (let number = 1; ; number++) {
    const suffix = number === 1 ? "" : String(number);
    const name = stem.slice(0, NAME_LENGTH - suffix.length) + suffix;
    if (!taken.includes(name) && !RESERVED.includes(name)) return name;
  }
}
