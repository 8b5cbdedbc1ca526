import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { encryptKeystoreJsonSync } from "ethers";
import { keyOf } from "../support/chain.ts";
import { cli, inTerminal } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";

describe("a keystore's password that is not set", () => {
  const key = keyOf("with a password");
  const path = join(tempFolder(), "keystore.json");
  writeFileSync(path, encryptKeystoreJsonSync(key, "sesame", { scrypt: { N: 1024 } }));
  const args = ["address", "referee", "--referee-keystore", path];

  it("is asked for in a terminal, and not shown", async () => {
    const running = inTerminal(args);
    await running.answer(/Password of the referee's keystore/, "sesame\r");
    const { code, stdout } = await running.done;
    expect(stdout).to.include(key.address).and.not.include("sesame");
    expect(code).to.equal(0);
  });

  it("is among the missing settings only where there is no terminal", async () => {
    const depositing = ["deposit", "1", "--max", "1", "--player-keystore", path];
    expect((await cli(depositing)).stderr).to.include("ISLAND_KEYSTORE_PASSWORD is not set");
    const { stdout } = await inTerminal(depositing).done;
    expect(stdout).to.include("ISLAND_RPC_URL is not set").and.not.include("ISLAND_KEYSTORE_PASSWORD");
  });
});
