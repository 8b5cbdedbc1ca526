// A real IMAP server on loopback, with one mailbox. All that it has is in a temporary folder.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterTest } from "../../../test/support/lifetime.ts";
import { needs } from "../../../test/support/needs.ts";
import { start } from "../../../test/support/processes.ts";
import { freePort } from "./ports.ts";
import { DOVECOT, needsResolver } from "./servers.ts";

const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8", stdio: "pipe" });

// Version 2.4 has other settings.
export const needsDovecot = needs(
  needsResolver.isMet && DOVECOT && run(DOVECOT, "--version").startsWith("2.3."),
  "it needs root, and Debian's dovecot-imapd 2.3 and dnsmasq-base",
);

const FOLDERS = { inbox: "mail", junk: "mail/.Bulk" };

export async function startDovecot(user, password, { hasTls = true } = {}) {
  // Its own users must be able to reach the folder.
  const folder = mkdtempSync(join(tmpdir(), "island-dovecot-"));
  chmodSync(folder, 0o755);
  const at = (...path) => join(folder, ...path);
  for (const path of Object.values(FOLDERS))
    for (const part of ["tmp", "new", "cur"]) mkdirSync(at(path, part), { recursive: true });
  run("chown", "-R", "nobody:nogroup", at("mail"));
  const request = "req -x509 -nodes -newkey rsa:2048 -subj /CN=imap.test -addext subjectAltName=IP:127.0.0.1";
  run("openssl", ...request.split(" "), "-keyout", at("key.pem"), "-out", at("cert.pem"));

  const ports = { imap: await freePort(), imaps: await freePort() };
  const listeners = Object.entries(ports).map(([name, port]) => `inet_listener ${name} {\nport = ${port}\n}`);
  writeFileSync(at("users"), `${user}:{PLAIN}${password}\n`);
  writeFileSync(
    at("dovecot.conf"),
    `base_dir = ${at("run")}
    state_dir = ${at("state")}
    log_path = /dev/stderr
    protocols = imap
    listen = 127.0.0.1
    ssl = ${hasTls ? "yes" : "no"}
    ssl_cert = <${at("cert.pem")}
    ssl_key = <${at("key.pem")}
    auth_failure_delay = 0
    mail_location = maildir:${at("mail")}
    passdb {
      driver = passwd-file
      args = ${at("users")}
    }
    userdb {
      driver = static
      args = uid=nobody gid=nogroup home=${at("mail")}
    }
    namespace inbox {
      inbox = yes
      mailbox Bulk {
        special_use = \\Junk
      }
    }
    service imap-login {
      ${listeners.join("\n")}
    }\n`,
  );

  const server = start(DOVECOT, ["-F", "-c", at("dovecot.conf")]);
  const hangUp = () => run("doveadm", "-c", at("dovecot.conf"), "kick", user);
  afterTest(async () => {
    await server.signal("SIGTERM");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  await server.printed(/starting up/);

  let delivered = 0;
  return {
    certificate: at("cert.pem"),
    log: () => server.stderr,
    hangUp,
    url: (scheme, secret = password) =>
      `${scheme}://${encodeURIComponent(user)}:${encodeURIComponent(secret)}@127.0.0.1:${ports[scheme]}`,

    /** Files a mail as a mail server does. Gives a function that says whether it is marked as seen. */
    deliver(raw, into = "inbox") {
      const name = `${++delivered}.test`;
      writeFileSync(at(FOLDERS[into], "tmp", name), raw);
      renameSync(at(FOLDERS[into], "tmp", name), at(FOLDERS[into], "new", name));
      return () => readdirSync(at(FOLDERS[into], "cur")).includes(`${name}:2,S`);
    },
  };
}
