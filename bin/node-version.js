/** The first Node that runs TypeScript without a flag. Hardhat and better-sqlite3 need 22 as well. */
export const MINIMUM_NODE = "22.18";

/** @type {(version: string) => boolean} */
export const isSupported = (version) => version.localeCompare(MINIMUM_NODE, "en", { numeric: true }) >= 0;
