// The commands, each in a process of its own.
import { globSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { ROOT, tempFolder } from "../../test/support/files.ts";
import { start } from "../../test/support/processes.ts";
import { until } from "../../test/support/wait.ts";
import { serveSettings } from "../src/cli/settings.ts";
import { dkimRecordOf } from "../src/mail/dkim-key.ts";
import { freePort } from "./support/ports.ts";
import { startWorld } from "./support/world.ts";

const node = (file, args, options) => start(process.execPath, [join(ROOT, file), ...args], options);
const command = (name, cwd, env) => node("referee/bin/island-referee.js", [name], { cwd, env });

it("`npm run island` leaves a seat for the example agent, pays the winner, and the agent's receipt holds", async () => {
  const flags = ["--own-agent", "--signed-only", "--keep", "--agent-port", String(await freePort())];
  const island = node("referee/practice/main.ts", flags);
  try {
    const [, cwd] = await island.printed(/cd "(.*?)" && .* --env-file=.env ".*example.main.ts"/);
    for (const way of [/llms.txt and play game/, /\/mcp/, /play.mjs play/]) await island.printed(way);
    const agent = start(process.execPath, ["--env-file=.env", join(ROOT, "referee/example/main.ts")], { cwd });
    await island.printed(/The table is locked: .*YOU/);
    await island.printed(/Round 4/);
    await island.printed(/Every house move follows.*\nIts review has no warnings.\n\w+ is paid (5.40|2.70|1.80) USDC/);
    const [, url, copy] = await island.printed(/The transcript is at (\S+), and a copy is in (.*)/);
    expect(await (await fetch(`${url}/transcript.json`)).text()).to.equal(readFileSync(copy, "utf8"));
    await agent.printed(/is settled|You have won/);

    const receipt = readdirSync(cwd).find((file) => /^ballot-\d+-1-3.json$/.test(file));
    const checked = await node("bin/island-escrow.js", ["ballot", receipt], { cwd }).done;
    expect(checked.stdout + checked.stderr).to.include("Your ballot was counted.");
  } finally {
    await island.signal("SIGTERM");
  }
});

describe("island-referee", () => {
  let world;
  before(async () => (world = await startWorld()));
  after(() => world.stop());

  it("makes a DKIM key, keeps tables open, stops on a signal, and carries on with the same tables", async () => {
    const cwd = tempFolder();
    const settings = [
      "REFEREE_ADDRESS=Island@example.com",
      `ISLAND_RPC_URL=${world.stack.rpcUrl}`,
      `ISLAND_ESCROW=${world.stack.escrow}`,
      `ISLAND_ORACLE_URL=${world.stack.oracleUrl}`,
      `ISLAND_REFEREE_KEY=${world.stack.refereeKey}`,
      `REFEREE_RELAY_URL=smtp://127.0.0.1:${await freePort()}`,
      ...["REFEREE_SMTP_HOST=127.0.0.1", `REFEREE_SMTP_PORT=${await freePort()}`, "REFEREE_HTTP_PORT=0"],
      ...["REFEREE_TABLES=2", "REFEREE_FORMATS=standard", "REFEREE_BUY_IN=0.50", "REFEREE_FIRST_GAME=40"],
    ];
    writeFileSync(join(cwd, ".env"), `\ufeff${settings.join("\r\n")}`);

    const { stdout } = await command("dns", cwd).done;
    const record = /^island._domainkey.example.com. TXT "(.*)"$/m.exec(stdout)[1].split('" "');
    expect(record).to.deep.equal(dkimRecordOf(readFileSync(join(cwd, "island-dkim.pem"), "utf8")));

    async function serve() {
      const running = command("serve", cwd);
      const [, url] = await running.printed(/"url":"(.*?)"/);
      const games = async () => (await (await fetch(`${url}/status.json`)).json()).games;
      const open = async () => (await games()).filter(({ seatsOpen }) => seatsOpen === 6);
      const offers = async (ids) => (await open()).map(({ gameId }) => gameId).join() === ids;
      return { running, offers };
    }
    const first = await serve();
    await until(() => first.offers("40,41"));
    expect((await world.oracle.game(40n)).buyIn).to.equal(500_000n);
    expect((await command("serve", cwd, { REFEREE_SMTP_PORT: "0" }).done).stderr).to.include(
      "Another referee is running",
    );
    const backUp = () => node("referee/bin/island-referee.js", ["backup", "copy.sqlite"], { cwd }).done;
    expect((await backUp()).stdout).to.match(/^Wrote \d+ bytes to copy.sqlite/);
    expect(await backUp()).to.include({ code: 1, stderr: "copy.sqlite exists already. Name a new file.\n" });
    expect((await first.running.signal("SIGTERM")).code).to.equal(0);

    const second = await serve();
    await world.person.void(40n);
    await until(() => second.offers("41,42"));
    const invited = await node("referee/bin/island-referee.js", ["invite", "--buy-in", "2", "--json"], { cwd }).done;
    expect(await world.oracle.game(BigInt(JSON.parse(invited.stdout).gameId))).to.include({ buyIn: 2_000_000n });
    for (const file of ["island-referee.sqlite.sock", "island-dkim.pem", "island-referee.sqlite", "copy.sqlite"])
      expect(statSync(join(cwd, file)).mode & 0o077).to.equal(0);
  });

  it("names every setting that is wrong, and repeats no value", async () => {
    const env = {
      ISLAND_RPC_URL: "rpc.example/secret",
      ISLAND_REFEREE_KEY: "0xsecret",
      REFEREE_RELAY_URL: "https://user:secret@relay.example",
      REFEREE_BUY_IN: "1,5",
      REFEREE_TABELS: "2",
    };
    const { code, stderr } = await command("serve", tempFolder(), env).done;
    expect(code).to.equal(2);
    for (const name of Object.keys(env))
      expect(stderr).to.match(new RegExp(`^${name} (must be|is not a setting)`, "m"));
    expect(stderr).to.include("ISLAND_ESCROW is not set.").and.not.include("secret");
  });

  it("has every setting in its manual, and no other", () => {
    const manual = globSync(join(ROOT, "referee/docs/*.md"))
      .map((page) => readFileSync(page, "utf8"))
      .join("\n");
    const listed = [...manual.matchAll(/^\| `((?:ISLAND|REFEREE)_[A-Z_]+)`/gm)].map(([, name]) => name);
    expect(listed).to.have.members(Object.keys(serveSettings.shape));
  });
});
