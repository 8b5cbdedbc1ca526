// A program: starts an oracle, asks it for each path, and prints whether the MCP SDK had been loaded by then.
// It needs a process of its own, since another test file may have loaded the SDK into mocha's.
import { registerHooks } from "node:module";

let isLoaded = false;
registerHooks({
  resolve(specifier, context, next) {
    isLoaded ||= specifier === "@modelcontextprotocol/server";
    return next(specifier, context);
  },
});
const { embed } = await import("./embedded.ts");

const [url, address, ...paths] = process.argv.slice(2);
const oracle = await embed({ url, address });
const seen = [];
for (const path of paths) seen.push([(await oracle.get(path)).status, isLoaded]);
await oracle.stop();
console.log(JSON.stringify(seen));
