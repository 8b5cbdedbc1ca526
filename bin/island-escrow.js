#!/usr/bin/env node
// The version is checked before anything else loads: on an old Node, the SQLite driver crashes without a word.
import module from "node:module";
import { isSupported, MINIMUM_NODE } from "./node-version.js";

if (isSupported(process.versions.node)) {
  module.enableCompileCache();
  await import(new URL("../dist/cli/main.js", import.meta.url).href);
} else {
  console.error(`island-escrow needs Node ${MINIMUM_NODE} or later, and this is Node ${process.versions.node}.`);
  process.exitCode = 1;
}
