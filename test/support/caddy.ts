// Caddy, from conda-forge, with a Caddyfile as it is. Only the ports and the source of certificates are the test's.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installFromCondaForge, prefixOf } from "../../scripts/conda.js";
import { tempFolder } from "./files.ts";
import { afterTest } from "./lifetime.ts";
import { start } from "./processes.ts";
import { until } from "./wait.ts";

const CADDY = join(prefixOf("caddy"), "bin/caddy");

/** It asks no authority, opens no admin port, and leaves the machine's own list of authorities alone. */
const OWN_OPTIONS = `{
	admin off
	local_certs
	skip_install_trust
	auto_https disable_redirects
	default_bind 127.0.0.1
}`;

/** Resolves with the certificate of its own authority, in PEM, and the file that has it. */
export async function startCaddy(caddyfile) {
  if (!existsSync(CADDY) && !installFromCondaForge("caddy", "caddy>=2.7")) throw new Error("Caddy did not install.");
  const cwd = tempFolder();
  writeFileSync(join(cwd, "Caddyfile"), `${OWN_OPTIONS}\n\nimport ${caddyfile}\n`);
  const caddy = start(CADDY, ["run"], { cwd, env: { XDG_DATA_HOME: cwd, XDG_CONFIG_HOME: cwd } });
  afterTest(() => caddy.signal("SIGKILL"));
  await caddy.printed(/certificate obtained successfully/);
  const file = join(cwd, "caddy/pki/authorities/local/root.crt");
  await until(() => existsSync(file));
  return { file, pem: readFileSync(file, "utf8") };
}
