// The configuration of Caddy, which adds TLS in front of the site and the oracle.
import { ORACLE_DEFAULTS, UsageError } from "island-escrow/settings";
import { escrowSettings } from "./keys.ts";
import { readSettings, serveSettings } from "./settings.ts";

/** Caddy sets X-Forwarded-For to its own client, passes a stream on at once, and puts no time limit on an answer. */
function blockOf(variable: string, url: string | undefined, port: number): string {
  if (!url) throw new UsageError(`${variable} is not set, so there is no host name to serve.`);
  const { origin, pathname } = new URL(url);
  if (pathname !== "/") throw new UsageError(`${variable} has a path, and this Caddyfile serves whole host names.`);
  return `${origin} {
\trespond /metrics 404
\treverse_proxy 127.0.0.1:${port}
}`;
}

export function printCaddyfile(): void {
  const site = readSettings(serveSettings.pick({ REFEREE_PUBLIC_URL: true, REFEREE_HTTP_PORT: true }));
  const oracle = escrowSettings();
  const blocks = [blockOf("REFEREE_PUBLIC_URL", site.REFEREE_PUBLIC_URL, site.REFEREE_HTTP_PORT)];
  if (!oracle.has("oracleUrl"))
    blocks.push(
      blockOf("ISLAND_PUBLIC_URL", oracle.optional("publicUrl"), oracle.optional("port") ?? ORACLE_DEFAULTS.port),
    );
  console.log(blocks.join("\n\n"));
}
