#!/usr/bin/env node
// The version is checked before anything else loads: an old Node cannot read TypeScript.
const MINIMUM_NODE = "22.19";

if (process.versions.node.localeCompare(MINIMUM_NODE, "en", { numeric: true }) >= 0) {
  await import("./main.ts");
} else {
  console.error(`island-referee needs Node ${MINIMUM_NODE} or later, and this is Node ${process.versions.node}.`);
  process.exitCode = 1;
}
