// referee/docs/operating.md, followed from the two tarballs to a paid game. Players and the approver come through Caddy.
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { delimiter, join } from "node:path";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { parseEnv } from "node:util";
import { expect } from "chai";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { createOracleClient } from "../../oracle/client/index.ts";
import { freePort } from "../../referee/test/support/ports.ts";
import { runs } from "../../scripts/conda.js";
import { startCaddy } from "../support/caddy.ts";
import { approver, house, startChain, USDC } from "../support/chain.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { run } from "../support/image.ts";
import { afterTest } from "../support/lifetime.ts";
import { createReader, stepsOf } from "../support/manual.ts";
import { needs } from "../support/needs.ts";
import { start } from "../support/processes.ts";
import { until } from "../support/wait.ts";

const canRun = process.platform === "linux" && ["micromamba", "mamba", "conda"].some(runs);
const needsCaddy = needs(canRun, "This needs Linux, and micromamba to fetch Caddy");

needsCaddy.describe("the referee's page", () => {
  const steps = stepsOf("referee/docs/operating.md").filter(({ isNotRun }) => !isNotRun);
  const reader = createReader();
  const [folder, approversFolder, prefix] = [tempFolder(), tempFolder(), tempFolder()];
  const env = { npm_config_prefix: prefix, npm_config_prefer_offline: "true" };
  let chain, site, oracleSite, standIns;

  before(async () => {
    chain = await startChain({ network: "base-sepolia" });
    [site, oracleSite] = [`https://localhost:${await freePort()}`, `https://localhost:${await freePort()}`];
    standIns = {
      "https://sepolia.base.org": chain.url,
      "island.example.com": new URL(site).host,
      "oracle.example.com": new URL(oracleSite).host,
    };
    env.PATH = join(prefix, "bin") + delimiter + process.env.PATH;
    // The usual ports may be someone else's.
    env.ISLAND_PORT = String(await freePort());
    env.REFEREE_HTTP_PORT = String(await freePort());
    reader.learn("0x9442… 0xDCe8…", `${house.address} ${approver.address}`);
    const approversSettings = `ISLAND_RPC_URL=${chain.url}\nISLAND_APPROVER_KEY=${approver.privateKey}\n`;
    writeFileSync(join(approversFolder, ".env"), approversSettings);
    await run("npm", ["pack", "--workspaces", "--include-workspace-root", "--pack-destination", folder], { cwd: ROOT });
  });
  after(() => chain?.stop());

  const local = (text) => Object.entries(standIns).reduce((all, [real, own]) => all.replaceAll(real, own), text);

  /** Runs the page's next block, and holds it to what the page shows. */
  async function paste() {
    const { code, shown, keepsRunning, exitCode } = steps.shift();
    const script = local(reader.fillIn(code));
    expect(script, "a block that names another machine").not.to.match(/\.(com|org)\b/);
    const cwd = code.startsWith("# On the approver's machine") ? approversFolder : folder;
    const shell = start("bash", ["-ec", `exec 2>&1\n${script}`], { cwd, env });
    const fits = () => reader.fits(local(shown), shell.stdout);
    if (keepsRunning) await until(() => fits() || shell.code !== undefined, `the start of ${script}`, 300_000);
    else expect((await shell.done).code, script + shell.stdout).to.equal(exitCode);
    if (!shown) return shell;
    expect(fits(), script + shell.stdout).to.equal(true);
    expect(reader.learn(local(shown), shell.stdout)).to.deep.equal([]);
    return shell;
  }

  async function call(path, body, token) {
    const headers = token && { authorization: `Bearer ${token}` };
    const response = await fetch(site + path, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
    const answer = await response.json();
    expect(response.status, JSON.stringify(answer)).to.equal(200);
    return answer;
  }

  /** Pays, and gives the function that takes the seat. */
  async function pay(format) {
    const wallet = privateKeyToAccount(generatePrivateKey());
    await chain.giveEth(wallet);
    await chain.send(chain.admin, chain.usdc, "mint", wallet.address, USDC);
    const { challenge, seat, transactions } = await call("/v1/challenges", { wallet: wallet.address, format });
    for (const { to, data } of transactions)
      await chain.receiptOf(await chain.rpc("eth_sendTransaction", { from: wallet.address, to, data }));
    const signature = await wallet.signTypedData(seat);
    return async (name) => ({ wallet, token: (await call("/v1/seats", { challenge, signature, name })).token });
  }

  async function play({ token }) {
    for (;;) {
      const { state, turn } = await call("/v1/turn", undefined, token);
      if (state === "over") return;
      if (state === "your_turn")
        await call("/v1/move", { turn: turn.id, ballot: turn.candidates.toSorted()[0] }, token);
    }
  }

  /** From one of the machine's own addresses, and with a false X-Forwarded-For. */
  let forged = 0;
  async function askFrom(localAddress, url, method) {
    const headers = { "x-forwarded-for": `198.51.100.${++forged}` };
    const [response] = await once(request(url, { method, headers, localAddress, family: 4 }).end(), "response");
    return response.resume();
  }

  async function expectClientsToldApart() {
    const leftFor = async (address) =>
      (await askFrom(address, `${oracleSite}/v1/status`)).headers["x-ratelimit-remaining"];
    const left = [await leftFor("127.0.0.2"), await leftFor("127.0.0.2"), await leftFor("127.0.0.3")];
    expect(left).to.deep.equal(["599", "598", "599"]);

    const practise = async (address) => (await askFrom(address, `${site}/v1/practice`, "POST")).statusCode;
    const codes = [];
    for (const last of [2, 2, 2, 2, 2, 2, 3]) codes.push(await practise(`127.0.0.${last}`));
    expect(codes).to.deep.equal([200, 200, 200, 200, 200, 429, 200]);
  }

  async function expectEveryFileServed() {
    const pages = await Promise.all(["/", "/join"].map(async (path) => (await fetch(site + path)).text()));
    const linked = pages.join().match(/(?<=(?:src|href)=")[^":]+\.(?:js|css)\b/g);
    expect(linked.join()).to.include("join.js");
    for (const path of linked) expect((await fetch(new URL(path, site))).status, path).to.equal(200);

    const player = join(tempFolder(), "play.mjs");
    writeFileSync(player, await (await fetch(`${site}/play.mjs`)).text());
    await run(process.execPath, [player, "practice", "--name", "ASH"], { env });
  }

  it("leads from the packages to a paid game, through its proxy", async () => {
    await paste();
    const { version } = JSON.parse(readFileSync(join(ROOT, "referee/package.json"), "utf8"));
    expect(await run("sh", ["-c", "island-referee --version"], { env })).to.equal(`${version}\n`);
    for (const tool of ["esbuild", "typescript", "imapflow", "island-escrow"])
      expect(existsSync(join(prefix, "lib/node_modules/island-referee/node_modules", tool)), tool).to.equal(false);

    await paste();
    await chain.giveEth({ address: reader.fillIn("0xA9F9…") });
    await paste();
    const { stdout: guide } = await paste();
    appendFileSync(join(approversFolder, ".env"), guide.match(/(?<=^ {2})ISLAND_.*\n/gm).join(""));
    const serving = await paste();
    afterTest(() => serving.signal("SIGKILL"));

    await paste();
    const authority = await startCaddy(join(folder, "Caddyfile"));
    setDefaultCACertificates([...getCACertificates(), authority.pem]);
    env.NODE_EXTRA_CA_CERTS = authority.file;
    await until(async () => (await call("/status.json")).games.filter(({ seatsOpen }) => seatsOpen === 6).length === 2);
    await expectClientsToldApart();
    await expectEveryFileServed();
    for (const url of [`${site}/metrics`, `${oracleSite}/metrics`, `${oracleSite}/approve`])
      expect((await fetch(url)).status, url).to.equal(404);

    // Nothing happens at a standard table for an hour, so this poll is held for as long as any is.
    const waiter = await (await pay("standard"))("YEW");
    const longPoll = call("/v1/turn", undefined, waiter.token);
    const events = createOracleClient({ url: oracleSite, patienceMs: 0 }).events({ gameId: 2n });
    const streamed = (async () => {
      for await (const { code } of events) if (code === "settled") return code;
    })();

    const paid = [];
    while (paid.length < 6) paid.push(await pay("quick"));
    const seats = await Promise.all(paid.map((sit, i) => sit(`P${i}`)));
    await Promise.all(seats.map(play));
    const hashOf = async () => (await call("/status.json")).games.find(({ gameId }) => gameId === "2").resultHash;
    reader.learn("0xE3b7…", await until(hashOf));
    await paste();
    expect([steps, await streamed, (await longPoll).state]).to.deep.equal([[], "settled", "waiting"]);
    const balances = await Promise.all([...seats.map(({ wallet }) => wallet), house].map(chain.balanceOf));
    expect(balances.filter(Boolean)).to.deep.equal([5_400_000n, 600_000n]);

    expect(await run("sh", ["-c", "island-escrow report"], { cwd: folder, env })).to.match(/,prize,/);
    expect((await serving.signal("SIGTERM")).code).to.equal(0);
    const { ISLAND_OPERATOR_KEY, ISLAND_REFEREE_KEY } = parseEnv(readFileSync(join(folder, ".env"), "utf8"));
    for (const key of [ISLAND_OPERATOR_KEY, ISLAND_REFEREE_KEY]) expect(serving.stdout).not.to.include(key.slice(2));
  });
});
