import { run } from "./program.ts";

// A reader that has seen enough, as `head` has, must not stop a command between two transactions.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

await run(process.argv.slice(2));
