// The indexer's passes, run by a test itself and with no oracle around them.
import { pino } from "pino";
import { connect } from "../../oracle/rpc/connection.ts";
import { LogWindow } from "../../oracle/rpc/log-window.ts";
import { openStore } from "../../oracle/store/store.ts";
import { afterTest } from "./lifetime.ts";

/** What `sync` works with. Its store is closed when the test ends. */
export async function newSyncContext({ url, chainId, address: escrow }, database) {
  const store = await openStore(database, { chainId, escrow });
  afterTest(store.close);
  return {
    chain: await connect({ rpcUrls: [url] }),
    escrow,
    store,
    window: new LogWindow(),
    log: pino({ level: "silent" }),
    signal: new AbortController().signal,
  };
}
