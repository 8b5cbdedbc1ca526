// A referee in another language. Python and its packages come from conda-forge, so `npm test` leaves this out.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { id } from "ethers";
import { installInto, prefixOf } from "../../scripts/conda.js";
import { players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { start } from "../support/cli.ts";
import { approve, approverOf } from "../support/clients.ts";
import { embedWithKey } from "../support/embedded.ts";
import { ROOT } from "../support/files.ts";
import { sign } from "../support/messages.ts";
import { needs } from "../support/needs.ts";

const PREFIX = prefixOf("python");
const [PYTHON, RUFF] = ["python", "ruff"].map((name) => join(PREFIX, "bin", name));
const EXAMPLE = join(ROOT, "scripts/examples/referee.py");
const hasPython = existsSync(RUFF) || installInto(PREFIX, ["python=3.12", "eth-account", "httpx", "ruff"]);

async function succeed(program, ...args) {
  const { code, stdout, stderr } = await start(program, args).done;
  expect(code, stdout + stderr).to.equal(0);
  return stdout;
}

needs(hasPython, "install micromamba to have Python fetched").describe("the Python example", () => {
  let chain, oracle;
  before(async () => (oracle = await embedWithKey((chain = await startChain()))));
  after(() => oracle.stop().then(chain.stop));

  async function startReferee(gameId) {
    const env = {
      ISLAND_ORACLE_URL: oracle.url,
      ISLAND_CHAIN_ID: String(chain.chainId),
      ISLAND_ESCROW: chain.address,
      ISLAND_REFEREE_KEY: referee.privateKey,
      PYTHONUTF8: "1",
      no_proxy: "127.0.0.1",
    };
    const running = start(PYTHON, [EXAMPLE, String(gameId)], { env });
    await running.printed(/takes deposits/);
    async function join(wallet, handle, changes) {
      const signature = await sign(wallet, chain.domain, "Join", { gameId, handle });
      running.child.stdin.write(`${JSON.stringify({ handle, wallet: wallet.address, signature, ...changes })}\n`);
    }
    return Object.assign(running, { join });
  }

  it("plays a game from its opening to its payout", async () => {
    const [gameId, ash, zoe] = [BigInt(id("a match")), ...players];
    const running = await startReferee(gameId);
    expect((await oracle.game(gameId)).announcement.title).to.equal("The longer name");
    for (const wallet of [ash, zoe]) await chain.deposit(wallet, gameId);
    await running.join(stranger, "thief", { wallet: ash.address });
    await running.join(stranger, "noise", { signature: "trust me" });
    await running.join(stranger, "broke");
    await running.join(ash, "Ash");
    await running.join(ash, "Ash again");
    await running.join(zoe, "Zoë 🏝");

    const [, resultHash] = await running.printed(/result hash is (\w+)/);
    const { proposal } = await approve(await approverOf(chain, oracle), gameId);
    expect(proposal.resultHash).to.equal(resultHash);
    const { code, stdout, stderr } = await running.done;
    expect(code, stderr).to.equal(0);
    expect(stdout).to.match(
      /did not sign[^]*not a signature[^]*no deposit[^]*seated[^]*has a seat[^]*seated[^]*is settled/,
    );
    expect([await chain.balanceOf(ash), await chain.balanceOf(zoe)]).to.deep.equal([999n * USDC, 1_000_800_000n]);
  });

  it("cancels a game that does not fill", async () => {
    const running = await startReferee(2n);
    await chain.deposit(players[2], 2n);
    await running.join(players[2], "Cedar");
    running.child.stdin.end();
    expect((await running.done).stdout, running.stderr).to.match(/is cancelled/);
    await oracle.reach(2n, ({ payouts }) => payouts.length === 1);
  });

  it("has eth-account give the signature of every vector", async () => {
    const file = join(ROOT, "docs/vectors.json");
    const program = `import json, sys, eth_account
all = json.load(open(sys.argv[1], encoding="utf-8"))
for one in all["vectors"]:
    print(eth_account.Account.sign_typed_data(all["key"], full_message=one["typedData"]).signature.to_0x_hex())`;
    const { vectors } = JSON.parse(readFileSync(file, "utf8"));
    const printed = await succeed(PYTHON, "-c", program, file);
    expect(printed.trim().split("\n")).to.deep.equal(vectors.map(({ signature }) => signature));
  });

  it("passes its linter and its formatter", async () => {
    const options = ["--no-cache", "--line-length", "120", EXAMPLE];
    await succeed(RUFF, "check", "--select", "E,F,I,B,BLE,UP,ANN001,ANN201", ...options);
    await succeed(RUFF, "format", "--diff", ...options);
  });
});
