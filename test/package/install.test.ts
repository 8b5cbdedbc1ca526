// The package as users get it, outside the checkout. These tests install from the registry, so `npm test` leaves them out.
import assert from "node:assert/strict";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { pathToFileURL } from "node:url";
import { start } from "../support/cli.ts";
import { ROOT, tempFolder } from "../support/files.ts";

async function run(cwd, program, ...args) {
  const { code, stdout, stderr } = await start(program, args, { cwd }).done;
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

async function installAndPlay(spec) {
  const app = tempFolder();
  writeFileSync(join(app, "package.json"), '{"type": "module"}');
  await run(app, "npm", "install", "--prefer-offline", spec);
  for (const tool of ["hardhat", "solc", "typescript"]) assert.ok(!existsSync(join(app, "node_modules", tool)), tool);
  assert.match(await run(app, join(app, "node_modules/.bin/island-escrow"), "demo"), /CEDAR +0x\w+ +12\.60 USDC/);
  return app;
}

it("from a tarball, the demo runs and a referee's code is typed", async () => {
  const packed = tempFolder();
  await run(ROOT, "npm", "pack", "--pack-destination", packed);
  const app = await installAndPlay(join(packed, readdirSync(packed)[0]));

  writeFileSync(
    join(app, "referee.ts"),
    `import { createOracleClient, parseUsdc, type Referee } from "island-escrow";
     import { startOracle } from "island-escrow/oracle";
     export async function potOf(referee: Referee): Promise<bigint> {
       // @ts-expect-error money is a bigint
       await referee.open({ gameId: 1n, buyIn: 1 });
       return (await referee.waitFor(1n, "locked")).pot;
     }
     console.log(typeof createOracleClient, typeof startOracle, String(parseUsdc("1")));`,
  );
  const types = ["--types", "node", "--typeRoots", join(ROOT, "node_modules/@types")];
  await run(
    app,
    join(ROOT, "node_modules/.bin/tsc"),
    "--strict",
    "--module",
    "nodenext",
    "--skipLibCheck",
    "--noEmit",
    ...types,
    "referee.ts",
  );
  assert.equal(await run(app, process.execPath, "referee.ts"), "function function 1000000\n");
});

it("from a git URL, the demo runs", () => installAndPlay(`git+${pathToFileURL(ROOT)}`));
