// Follows the readers' pages as a newcomer would: in one folder, on the demo's chain, pasting each block into a shell.
import { once } from "node:events";
import { globSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { expect } from "chai";
import { BIN, cli, inTerminal, start } from "../support/cli.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { blocksOf, createReader, stepsOf } from "../support/manual.ts";
import { until } from "../support/wait.ts";

// The auditor's page shows a fresh chain, and the approver's takes up the referee's games.
const PAGES = ["auditor", "player", "referee", "approver", "operator"].map((name) => `docs/${name}.md`);

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

describe("the docs' commands", () => {
  const reader = createReader();
  const servers = [];
  let practice, env;

  /** Stands in for the two installs, which need a registry. A program imports the package from dist/, as built. */
  before(async () => {
    const bin = tempFolder();
    writeFileSync(join(bin, "island-escrow"), `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n`, {
      mode: 0o755,
    });
    symlinkSync(process.execPath, join(bin, "node"));

    practice = tempFolder();
    mkdirSync(join(practice, "node_modules"));
    symlinkSync(ROOT, join(practice, "node_modules/island-escrow"));
    symlinkSync(join(ROOT, "node_modules/viem"), join(practice, "node_modules/viem"));

    // The default port may be someone else's.
    env = { PATH: bin + delimiter + process.env.PATH, ISLAND_PORT: String(await freePort()), no_proxy: "127.0.0.1" };
    await follow("docs/getting-started.md");
  });

  after(async () => {
    for (const server of servers.reverse()) await server.signal("SIGTERM");
  });

  /** Resolves with the folder in which the shell ended, and what it printed. */
  async function paste({ code, shown, keepsRunning, answer, exitCode }, cwd) {
    const script = reader.fillIn(code).replaceAll("127.0.0.1:8787", `127.0.0.1:${env.ISLAND_PORT}`);
    const shell = (...lines) => start("bash", ["-ec", ["exec 2>&1", ...lines].join("\n")], { cwd, env });

    if (keepsRunning) {
      // A job of its own, so that a signal reaches every program of a pipeline, as Ctrl-C does.
      const server = shell("set -m", `(${script}) &`, `trap 'kill -INT -- -$!; wait' INT TERM`, "wait");
      servers.push(server);
      await until(
        () => reader.fits(shown, server.stdout) || server.code !== undefined,
        () => `${shown}\nin:\n${server.stdout}`,
      );
      return { cwd, printed: server.stdout };
    }

    if (answer) {
      const [, words] = /^island-escrow (.*)$/m.exec(script);
      const asking = inTerminal(words.split(" "), { cwd, env });
      await asking.answer(/Yes \/ . No/, answer);
      expect((await asking.done).code, asking.stdout).to.equal(exitCode);
      return { cwd, printed: asking.stdout };
    }

    const lastFolder = join(tempFolder(), "pwd");
    const { code: status, stdout } = await shell(`trap "pwd > '${lastFolder}'" EXIT`, script).done;
    expect(status, script + stdout).to.equal(exitCode);
    return { cwd: readFileSync(lastFolder, "utf8").trim(), printed: stdout };
  }

  async function follow(page) {
    const steps = stepsOf(page).filter(({ isNotRun }) => !isNotRun);
    expect(steps.filter(({ shown }) => shown)).to.have.lengthOf.above(0);
    let cwd = practice;
    for (const step of steps) {
      if (step.saveAs) {
        writeFileSync(join(cwd, step.saveAs), step.code);
        continue;
      }
      const ended = await paste(step, cwd);
      const story = `${step.code}\nThe page shows:\n${step.shown}\nIt printed:\n${ended.printed}\n`;
      expect(reader.fits(step.shown, ended.printed), story).to.equal(true);
      expect(reader.learn(step.shown, ended.printed), `${story}These stood for other values before`).to.eql([]);
      cwd = ended.cwd;
    }
  }

  for (const page of PAGES) it(`print what ${page} shows`, () => follow(page));

  it("that are not run, on any page, have only commands and flags that --help lists", async () => {
    const followed = ["docs/getting-started.md", ...PAGES];
    const notRun = globSync("docs/*.md", { cwd: ROOT }).flatMap((page) =>
      followed.includes(page)
        ? stepsOf(page).filter(({ isNotRun }) => isNotRun)
        : blocksOf(page).filter(({ language }) => language === "sh"),
    );
    const lines = notRun.flatMap(({ code }) => code.match(/(?<=\bisland-escrow )[a-z].*/g) ?? []);
    expect(lines).to.have.lengthOf.above(0);

    const helps = {};
    const helpOf = async (words) => (helps[words] ??= (await cli([...words, "--help"])).stdout);
    const listedIn = (help) => help.match(/(?<=^ {2})[a-z-]+/gm);
    for (const line of lines) {
      const words = /^((game|receipt|rotate) )?\S+/.exec(line)[0].split(" ");
      expect(listedIn(await helpOf(words.slice(0, -1))), line).to.include(words.at(-1));
      for (const flag of line.match(/--[a-z-]+/g) ?? []) expect(listedIn(await helpOf(words)), line).to.include(flag);
    }
  });
});

describe("the comparison with a page", () => {
  const [one, other] = ["1", "2"].map((digit) => `0x${digit.repeat(40)}`);

  it("fails on a changed amount, and on a line too many or too few", () => {
    const { fits } = createReader();
    const shown = "Paid 1.00 USDC to 0xabcd….\n…\nDone.";
    expect(fits(shown, `Paid 1.00 USDC to ${one}.\nmore\nDone.`)).to.equal(true);
    expect(fits(shown, `Paid 1.10 USDC to ${one}.\nDone.`)).to.equal(false);
    expect(fits(shown, `Paid 1.00 USDC to ${one}.\nDone.\nmore`)).to.equal(false);
    expect(fits(shown, `Paid 1.00 USDC to ${one}.`)).to.equal(false);
    expect(fits("", "a warning")).to.equal(false);
  });

  it("fails where one shortened address stands for two", () => {
    const { learn } = createReader();
    expect(learn("to 0xabcd…", `to ${one}`)).to.eql([]);
    expect(learn("from 0xabcd…", `from ${other}`)).to.eql(["0xabcd…"]);
  });
});
