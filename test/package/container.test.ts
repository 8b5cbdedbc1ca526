// The Dockerfile and compose.yaml, linted and then followed step by step. No container engine is used.
import { execFileSync } from "node:child_process";
import { chownSync, cpSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { freePort } from "../../referee/test/support/ports.ts";
import { installInto, runs } from "../../scripts/conda.js";
import { approver, house, operator, startChain } from "../support/chain.ts";
import { start } from "../support/cli.ts";
import { ROOT } from "../support/files.ts";
import { buildImage, copyContext, filesIn, installReaders, IS_ROOT, openFolder, startIn } from "../support/image.ts";
import { afterTest } from "../support/lifetime.ts";
import { needs } from "../support/needs.ts";
import { chainSettings, talkTo } from "../support/oracle.ts";
import { on, rpcError, startProxy } from "../support/proxy.ts";
import { until } from "../support/wait.ts";

const MISSING = "This needs Linux, and micromamba to fetch the image's programs";
const canRun = process.platform === "linux" && ["micromamba", "mamba", "conda"].some(runs);
const needsRuntime = needs(canRun, MISSING);

const PASSWORD = 'p@ss:w/rd?#%41 &=+$HOME"é';
const SECRETS = [
  ".env",
  ".env.production",
  "operator.json",
  "keys/operator",
  "island-escrow.sqlite-wal",
  "backup-2040-03-01",
  "oracle/.env",
  "oracle/cli/operator.json",
  "oracle/island-escrow.sqlite",
  "referee/data/.env",
  "referee/src/island-dkim.pem",
  "contracts/releases/UTC--2040-03-01T00-00-00Z--00",
];
const DOCKERFILE = readFileSync(join(ROOT, "Dockerfile"), "utf8");

/** The checkout's files, without what git ignores, and with an operator's secrets lying about. */
function copyCheckout() {
  const checkout = openFolder();
  const listed = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: ROOT });
  for (const path of String(listed).split("\0"))
    if (statSync(join(ROOT, path), { throwIfNoEntry: false })?.isFile()) cpSync(join(ROOT, path), join(checkout, path));
  for (const path of SECRETS) {
    mkdirSync(dirname(join(checkout, path)), { recursive: true });
    writeFileSync(join(checkout, path), "secret");
  }
  return checkout;
}

needsRuntime.describe("the container", () => {
  let readers, checkout, context, image, chain, composeTool;
  before(async () => {
    composeTool = join(openFolder(), "compose");
    expect(installInto(composeTool, ["docker-compose>=2"])).to.be.ok;
    readers = await installReaders();
    checkout = copyCheckout();
    context = copyContext(readers, checkout);
    image = await buildImage(readers, DOCKERFILE, context);
    chain = await startChain();
  });
  after(() => chain?.stop());

  /** Compose's own check and reading of its file, with these settings in .env. */
  function compose(settings, files = []) {
    const lines = Object.entries(settings).map(([name, value]) => `${name}='${value}'\n`);
    writeFileSync(join(checkout, ".env"), lines.join(""));
    const args = ["-i", join(composeTool, "bin/docker-compose"), ...files, "config", "--format", "json"];
    return start("env", args, { cwd: checkout }).done;
  }

  async function servicesOf(settings) {
    const { code, stdout, stderr } = await compose({ POSTGRES_PASSWORD: PASSWORD, ...settings });
    expect([code, stderr]).to.deep.equal([0, ""]);
    // It prints a compose file, where a dollar sign is doubled.
    return JSON.parse(stdout.replaceAll("$$", "$")).services;
  }

  const succeeds = async (argv, env) => (await startIn(image, argv, env).done).code === 0;

  async function output(argv, env) {
    const { code, stdout, stderr } = await startIn(image, argv, env).done;
    expect(code, stdout + stderr).to.equal(0);
    return stdout;
  }

  /** With no network of its own, a container would be open to the machine's, so it listens on loopback. */
  async function serve(settings) {
    expect({ ...image.env, ...settings }.ISLAND_HOST).to.equal("0.0.0.0");
    const env = { ...settings, ISLAND_HOST: "127.0.0.1", ISLAND_PORT: String(await freePort()) };
    const running = startIn(image, [...image.entrypoint, ...image.cmd], env);
    afterTest(() => running.signal(image.stopSignal));
    await running.printed(/"url":/);
    const health = async () => (await startIn(image, image.healthcheck, env).done).code;
    return { running, env, health, ...talkTo(chain, `http://127.0.0.1:${env.ISLAND_PORT}`) };
  }

  /** As the official image sets up a new volume. The server's programs come with the image's client. */
  async function startDatabase({ environment, healthcheck }) {
    const folder = openFolder();
    const { POSTGRES_USER, POSTGRES_DB, POSTGRES_PASSWORD } = environment;
    writeFileSync(join(folder, "password"), POSTGRES_PASSWORD, { mode: 0o644 });
    const env = { PGDATA: join(folder, "data"), PGHOST: "127.0.0.1", PGPORT: String(await freePort()) };
    // initdb needs a user that the machine has a name for.
    const owner = { ...image, uid: 65534, gid: 65534, root: folder, workdir: "/" };
    if (IS_ROOT) chownSync(folder, owner.uid, owner.gid);
    const options = ["-U", POSTGRES_USER, "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-sync"];
    const { code, stderr } = await startIn(owner, ["initdb", ...options], env).done;
    expect(code, stderr).to.equal(0);

    const [form, ...check] = healthcheck.test;
    expect([form, await succeeds(check, env)]).to.deep.equal(["CMD", false]);
    const server = startIn(owner, ["postgres", "-h", "127.0.0.1", "-k", ""], env);
    afterTest(() => server.signal("SIGQUIT"));
    await until(() => succeeds(check, env));
    await output(["createdb", "-U", POSTGRES_USER, POSTGRES_DB], { ...env, PGPASSWORD: POSTGRES_PASSWORD });
    return `127.0.0.1:${env.PGPORT}`;
  }

  it("has a Dockerfile in which the linter finds nothing", () => {
    expect(readers.lint(DOCKERFILE)).to.deep.equal([]);
    expect(readers.lint(DOCKERFILE.replace("--interval", "--intervall"))).to.not.deep.equal([]);
  });

  it("is built from no secret, and holds the locked KMS client and no build tool", async () => {
    const sent = filesIn(context);
    expect(SECRETS.filter((path) => sent.includes(path))).to.deep.equal([]);
    for (const tool of ["hardhat", "typescript", "esbuild", "@foundry-rs/anvil-linux-amd64"])
      expect(existsSync(join(image.root, "app/node_modules", tool)), tool).to.not.be.ok;

    const kms = "node_modules/@aws-sdk/client-kms";
    const read = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
    expect(read(image.root, "app", kms, "package.json").version).to.equal(
      read(ROOT, "package-lock.json").packages[kms].version,
    );
    const load = `require("node:module").createRequire(process.argv[1])("@aws-sdk/client-kms").SignCommand.name`;
    expect(await output(["node", "-p", load, join(image.root, "app/dist/cli/main.js")])).to.equal("SignCommand\n");
  });

  it("has no default password, and publishes one port, on loopback", async () => {
    for (const settings of [{}, { POSTGRES_PASSWORD: "" }]) {
      const { code, stderr } = await compose(settings);
      expect(code).to.not.equal(0);
      expect(stderr).to.match(/POSTGRES_PASSWORD.*Set it in \.env/);
    }
    const { oracle, postgres } = await servicesOf({ ISLAND_PORT: "9000", ISLAND_HOST: "127.0.0.1" });
    const ports = [oracle, postgres].flatMap(({ ports = [] }) => ports);
    expect(ports.map(({ host_ip, published, target }) => [host_ip, published, target])).to.deep.equal([
      ["127.0.0.1", "9000", image.port],
    ]);
    const { ISLAND_HOST, ISLAND_PORT, ISLAND_PUBLIC_URL } = oracle.environment;
    expect([ISLAND_HOST, ISLAND_PORT, ISLAND_PUBLIC_URL]).to.deep.equal([
      "0.0.0.0",
      `${image.port}`,
      "http://127.0.0.1:9000",
    ]);
    expect(oracle.volumes.map(({ target }) => target)).to.deep.equal(image.volumes);
  });

  it("settles a game on PostgreSQL, backs it up, shows its health and stops", async () => {
    const provider = await startProxy(chain.url);
    afterTest(provider.stop);
    provider.faults = [on("eth_getLogs", () => rpcError(-32603, "down", 503))];
    const settings = {
      ...chainSettings(chain),
      ISLAND_RPC_URL: provider.url,
      ISLAND_OPERATOR_KEY: operator.privateKey,
    };
    const services = await servicesOf(settings);
    const [, major] = /^postgres:(\d+)-/.exec(services.postgres.image);
    expect(await output(["pg_dump", "--version"])).to.match(new RegExp(`\\) ${major}\\.`));

    // Compose's network would resolve the service's name.
    const address = await startDatabase(services.postgres);
    const { environment } = services.oracle;
    const ISLAND_DATABASE = environment.ISLAND_DATABASE.replace("@postgres/", `@${address}/`);
    expect(new URL(ISLAND_DATABASE).host).to.equal(address);
    const oracle = await serve({ ...environment, ISLAND_DATABASE, ISLAND_RATE_LIMIT: "0" });
    const { running, env, health } = oracle;
    expect(await health()).to.equal(1);
    provider.faults = [];
    await until(async () => (await health()) === 0);
    expect(statSync(`/proc/${running.child.pid}`).uid).to.not.equal(0);
    await oracle.settledGame();

    await output(["island-escrow", "backup", "copy"], env);
    expect(await output(["pg_restore", "--list", "copy"])).to.match(/TABLE DATA public messages/);
    expect(await output(["island-escrow", "report"], env)).to.match(/,prize,/);
    expect(await succeeds(["island-escrow", "backup", "other"], { ...env, PGPASSWORD: "wrong" })).to.not.be.ok;

    expect((await running.signal(image.stopSignal)).code).to.equal(0);
    expect(await health()).to.equal(1);
    expect(running.stdout).to.not.include(PASSWORD);
  });

  it("by itself keeps SQLite in its volume, and serves the pages", async () => {
    const { url, running, health } = await serve(chainSettings(chain));
    await until(async () => (await health()) === 0);
    expect((await fetch(`${url}/assets/games.js`)).status).to.equal(200);
    expect((await running.signal(image.stopSignal)).code).to.equal(0);
    expect(existsSync(join(image.root, image.volumes[0], "island-escrow.sqlite"))).to.be.ok;
  });

  it("has a second image, in which the referee is set up and serves behind Compose's proxy", async () => {
    const dockerfile = readFileSync(join(ROOT, "referee/Dockerfile"), "utf8");
    const sent = copyContext(readers, checkout, "referee/Dockerfile.dockerignore");
    expect([readers.lint(dockerfile), SECRETS.filter((path) => existsSync(join(sent, path)))]).to.deep.equal([[], []]);
    const island = await buildImage(readers, dockerfile, sent);
    expect(existsSync(join(island.root, "app/node_modules/esbuild"))).to.equal(false);

    const referee = (args, env) => startIn(island, [...island.entrypoint, ...args], env);
    const flags = [
      "--rpc-url",
      chain.url,
      "--site",
      "localhost:1",
      "--oracle-site",
      "localhost:2",
      "--token",
      chain.token,
    ];
    flags.push("--fee-recipient", house.address, "--approver", approver.address);
    const [address] = await referee(["init", ...flags]).printed(/(?<=operator's wallet, )0x\w+(?=[^]*to carry on)/);
    await chain.giveEth({ address });
    await referee(["init", "--token", chain.token]).printed(/Next, run/);

    const files = ["--file", "referee/compose.yaml", "--file", "referee/compose.mail.yaml"];
    const { services } = JSON.parse((await compose({}, files)).stdout);
    const { ISLAND_PORT, REFEREE_HTTP_PORT, REFEREE_SMTP_PORT } = island.env;
    expect(
      services.referee.ports.map(({ host_ip, published, target }) => `${host_ip}:${published}:${target}`),
    ).to.have.members([
      `127.0.0.1:${ISLAND_PORT}:${ISLAND_PORT}`,
      `127.0.0.1:${REFEREE_HTTP_PORT}:${REFEREE_HTTP_PORT}`,
      `0.0.0.0:25:${REFEREE_SMTP_PORT}`,
    ]);
    const { stdout: caddyfile } = await referee(["caddyfile"]).done;
    expect([services.proxy.network_mode, caddyfile.match(/(?<=reverse_proxy ).*/g)]).to.deep.equal([
      "host",
      [`127.0.0.1:${REFEREE_HTTP_PORT}`, `127.0.0.1:${ISLAND_PORT}`],
    ]);
    expect(services.referee.volumes.map(({ target }) => target)).to.deep.equal(island.volumes);

    const onLoopback = { ISLAND_HOST: "127.0.0.1", REFEREE_HTTP_HOST: "127.0.0.1" };
    const env = { ...onLoopback, ISLAND_PORT: "0", REFEREE_HTTP_PORT: String(await freePort()) };
    const health = async () => (await startIn(island, island.healthcheck, env).done).code;
    expect(await health()).to.equal(1);
    const running = referee(island.cmd, env);
    afterTest(() => running.signal(island.stopSignal));
    const [, url] = await running.printed(/"url":"([^"]+)".*the referee is listening/);
    await until(async () => (await (await fetch(`${url}/status.json`)).json()).games.length === 2);
    expect([await health(), (await running.signal(island.stopSignal)).code]).to.deep.equal([0, 0]);
  });
});
