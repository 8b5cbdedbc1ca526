// The oracle as a library, in the test's own process. It is as real as `serve`, and starts much sooner.
import { join } from "node:path";
import { pino } from "pino";
import { privateKeyToAccount } from "viem/accounts";
import { startOracle } from "../../oracle/app/index.ts";
import { operator, otherReferee, referee } from "./chain.ts";
import { tempFolder } from "./files.ts";
import { talkTo } from "./oracle.ts";

/** Read-only unless `options` has an operator. `log` collects its lines. */
export async function embed(chain, options = {}) {
  const log = [];
  const settings = {
    rpcUrls: [chain.url],
    escrow: chain.address,
    referees: [referee.address],
    database: join(tempFolder(), "oracle.sqlite"),
    port: 0,
    rateLimit: 0,
    ...options,
  };
  const { url, stop } = await startOracle({
    ...settings,
    log: pino({ level: "debug" }, { write: (line) => log.push(line) }),
  });
  return { ...talkTo(chain, url), settings, log, stop };
}

/** An oracle as `serve` would start it: with the operator's key and both referees, and ready. */
export async function embedWithKey(chain, options = {}) {
  const keys = {
    operator: privateKeyToAccount(operator.privateKey),
    referees: [referee.address, otherReferee.address],
  };
  const oracle = await embed(chain, { ...keys, ...options });
  await oracle.ready();
  return oracle;
}
