// The package as users get it, outside the checkout. These tests install from the registry, so `npm test` leaves them out.
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { start } from "../support/cli.ts";
import { ROOT, tempFolder } from "../support/files.ts";

async function run(cwd, program, ...args) {
  const { code, stdout, stderr } = await start(program, args, { cwd }).done;
  expect(code, stdout + stderr).to.equal(0);
  return stdout;
}

async function installAndPlay(spec) {
  const app = tempFolder();
  writeFileSync(join(app, "package.json"), '{"type": "module"}');
  await run(app, "npm", "install", "--prefer-offline", spec);
  for (const tool of ["hardhat", "solc", "typescript"])
    expect(existsSync(join(app, "node_modules", tool)), tool).to.not.be.ok;
  expect(await run(app, join(app, "node_modules/.bin/island-escrow"), "demo")).to.match(/CEDAR +0x\w+ +12\.60 USDC/);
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
     import { openTable } from "island-escrow/table";
     export async function potOf(referee: Referee): Promise<bigint> {
       // @ts-expect-error money is a bigint
       await referee.open({ gameId: 1n, buyIn: 1 });
       return (await referee.waitFor(1n, "locked")).pot;
     }
     console.log(typeof createOracleClient, typeof startOracle, typeof openTable, String(parseUsdc("1")));`,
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
  expect(await run(app, process.execPath, "referee.ts")).to.equal("function function function 1000000\n");
});

it("from a git URL, the demo runs", () => installAndPlay(`git+${pathToFileURL(ROOT)}`));
