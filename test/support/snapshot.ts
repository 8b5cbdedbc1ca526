// What a command finds done already when a test starts it. See bundle.ts.
// Only code that reads no setting and opens nothing belongs here, such as the layers that also run in a browser.
import { startupSnapshot } from "node:v8";
import { recoverMessageAddress } from "viem";
import { privateKeyToAccount } from "viem/accounts";

await import("../../oracle/audit/index.ts");
await import("../../oracle/client/index.ts");
await import("commander");
await import("graphql");
await import("kysely");

// The first signature fills the curve's tables.
const signature = await privateKeyToAccount(`0x${"1".repeat(64)}`).signMessage({ message: "" });
await recoverMessageAddress({ message: "", signature });

// Only a resident is started with a channel to the test.
startupSnapshot.setDeserializeMainFunction(() =>
  process.channel ? import("./resident-main.ts") : import("../../oracle/cli/main.ts"),
);
