// Real servers for a referee's surroundings: dnsmasq as its resolver, and Postfix as its relay. Both are on loopback.
import { execFileSync, spawnSync } from "node:child_process";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createTransport } from "nodemailer";
import { installPackage, onPath } from "../../../test/support/debian.ts";
import { afterTest } from "../../../test/support/lifetime.ts";
import { needs } from "../../../test/support/needs.ts";
import { start } from "../../../test/support/processes.ts";
import { until } from "../../../test/support/wait.ts";
import { freePort } from "./ports.ts";

const find = (name) => onPath(name).find(existsSync);
const DNSMASQ = find("dnsmasq") ?? (installPackage("dnsmasq-base") && find("dnsmasq"));

function installPostfix() {
  // With this answer, the package sets up no mail server for the machine.
  spawnSync("debconf-set-selections", { input: "postfix postfix/main_mailer_type select No configuration\n" });
  return installPackage("postfix") && find("postfix");
}
const POSTFIX = process.getuid?.() === 0 && (find("postfix") ?? installPostfix());

function installDovecot() {
  if (!installPackage("dovecot-imapd")) return undefined;
  // The package sets up a server for the machine, and cannot be told not to.
  spawnSync("invoke-rc.d", ["dovecot", "stop"]);
  spawnSync("update-rc.d", ["dovecot", "disable"]);
  return find("dovecot");
}
export const DOVECOT = process.getuid?.() === 0 && (find("dovecot") ?? installDovecot());

export const needsResolver = needs(DNSMASQ && find("prlimit"), "it needs Linux, and `apt-get install dnsmasq-base`");
export const needsPostfix = needs(DNSMASQ && POSTFIX, "it needs root, and Debian's postfix and dnsmasq-base");

/** It knows `zone`, and has no server to ask about a name outside `.test` and `.com`, so it refuses that. */
export async function startResolver(zone) {
  const port = await freePort();
  const records = Object.entries(zone).map(([name, parts]) => `--txt-record=${name},${parts.join(",")}`);
  const flags = ["--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/test/com/"];
  const address = `127.0.0.1:${port}`;
  const client = new Resolver({ timeout: 500, tries: 1 });
  client.setServers([address]);

  let running;
  async function up() {
    running = start(DNSMASQ, [
      ...flags,
      "--bind-interfaces",
      "--listen-address=127.0.0.1",
      `--port=${port}`,
      ...records,
    ]);
    await until(() => client.resolveTxt(Object.keys(zone)[0]).catch(() => false), "dnsmasq to answer");
  }
  const down = () => running.signal("SIGKILL");
  afterTest(down);
  await up();
  return { address, up, down };
}

const SERVICES = `
pickup unix n - n 60 1 pickup
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
flush unix n - n 1000? 0 flush
proxymap unix - - n - - proxymap
smtp unix - - n - - smtp
showq unix n - n - - showq
error unix - - n - - error
retry unix - - n - - error
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
`;

/**
 * It delivers each domain of `routes` to that port, and nothing anywhere else. The referee hands it mail at `relayUrl`,
 * and the players by `submit`. It tries a mail again only when `flush` says that its time has come.
 */
export async function startPostfix(routes) {
  // Its own user must be able to reach the folder.
  const folder = mkdtempSync(join(tmpdir(), "island-postfix-"));
  chmodSync(folder, 0o755);
  mkdirSync(join(folder, "queue"));
  const [relayPort, playersPort] = [await freePort(), await freePort()];
  const transports = Object.entries(routes).map(([domain, port]) => `${domain}=smtp:[127.0.0.1]:${port}`);
  const settings = {
    compatibility_level: "3.6",
    queue_directory: join(folder, "queue"),
    data_directory: join(folder, "data"),
    maillog_file: join(folder, "log"),
    maillog_file_prefixes: folder,
    myhostname: "relay.test",
    mydestination: "",
    alias_maps: "",
    inet_interfaces: "127.0.0.1",
    inet_protocols: "ipv4",
    mynetworks: "127.0.0.0/8",
    smtpd_peername_lookup: "no",
    smtp_dns_support_level: "disabled",
    smtp_host_lookup: "native",
    default_transport: "error:This relay delivers nowhere else",
    transport_maps: `inline:{${transports.join(",")}}`,
    in_flow_delay: "0",
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name} = ${value}\n`);
  writeFileSync(join(folder, "main.cf"), lines.join(""));
  // Postfix asks this table at each mail, so a connection that is open already meets the quota too.
  let refusal;
  const quota = createServer((socket) =>
    socket
      .on("data", () => socket.write(refusal ? `200 ${encodeURIComponent(refusal)}\n` : "500 none\n"))
      .on("error", () => {}),
  );
  await once(quota.listen(0, "127.0.0.1"), "listening");
  const listeners = [
    `127.0.0.1:${relayPort} inet n - n - - smtpd -o smtpd_data_restrictions=check_client_access,tcp:127.0.0.1:${quota.address().port}`,
    `127.0.0.1:${playersPort} inet n - n - - smtpd`,
  ];
  writeFileSync(join(folder, "master.cf"), listeners.join("\n") + SERVICES);

  const run = (name, ...args) => execFileSync(find(name), ["-c", folder, ...args], { encoding: "utf8", stdio: "pipe" });
  run("postfix", "start");
  const players = createTransport({ host: "127.0.0.1", port: playersPort });
  afterTest(() => {
    run("postfix", "abort");
    quota.close();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  await until(() => players.verify().catch(() => false), "Postfix to answer");

  return {
    relayUrl: `smtp://127.0.0.1:${relayPort}`,
    submit: (mail) => players.sendMail(mail),
    flush: () => run("postqueue", "-f"),
    queue: () => (run("postqueue", "-j").match(/.+/g) ?? []).map((line) => JSON.parse(line)),
    /** `answer` is what the referee's every mail gets from now on. */
    setQuota: (answer) => void (refusal = answer),
  };
}
