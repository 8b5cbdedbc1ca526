/** One version for the whole repository. The referee's mail libraries need the latest. */
export const MINIMUM_NODE = "22.19";

/** @type {(version: string) => boolean} */
export const isSupported = (version) => version.localeCompare(MINIMUM_NODE, "en", { numeric: true }) >= 0;
