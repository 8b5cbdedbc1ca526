// The systemd unit that runs `serve`: as this user, in this folder, with this Node.
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { UsageError } from "island-escrow/env";

/** systemd reads a % as the start of a placeholder. */
function escaped(path: string): string {
  if (/["\\$\p{C}]/u.test(path)) throw new UsageError(`A unit cannot name the path ${JSON.stringify(path)}.`);
  return path.replaceAll("%", "%%");
}

export function printUnit(): void {
  if (!existsSync(".env")) throw new UsageError("There is no .env here. Run this in the folder in which you ran init.");
  const folder = escaped(process.cwd());
  const [node, command] = process.argv.slice(0, 2).map(escaped);
  console.log(`[Unit]
Description=The Island's referee
Wants=network-online.target
After=network-online.target
# An RPC provider may be down for long, so it never stops trying.
StartLimitIntervalSec=0

[Service]
User=${userInfo().username}
WorkingDirectory=${folder}
ExecStart="${node}" "${command}" serve
Restart=always
RestartSec=5
# That code is a wrong setting, which no restart mends.
RestartPreventExitStatus=2
# Each waiting agent holds a connection.
LimitNOFILE=65536

UMask=0077
NoNewPrivileges=yes
ProtectSystem=strict
ProtectHome=read-only
ReadWritePaths="${folder}"
PrivateTmp=yes
PrivateDevices=yes
# For port 25, where it takes mail.
AmbientCapabilities=CAP_NET_BIND_SERVICE
CapabilityBoundingSet=CAP_NET_BIND_SERVICE

[Install]
WantedBy=multi-user.target`);
}
