import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

/** It is below the ports that the system hands out, so no other test is given it while its server is down. */
export async function freePort() {
  const port = randomInt(20_000, 30_000);
  const probe = createServer().listen(port, "127.0.0.1");
  const isFree = await once(probe, "listening").catch(() => false);
  if (!isFree) return freePort();
  await once(probe.close(), "close");
  return port;
}
