import { globSync } from "node:fs";

/**
 * The files of a parallel run. The slowest start first, so that the run does not end with one of them alone.
 * Each is listed once, since mocha gives a file to a worker as often as it is named.
 */
export const slowestFirst = (slowest, pattern) => [...new Set([...slowest, ...globSync(pattern).sort()])];
