// Measures two whole games of six players at 1 USDC on a plain ERC-20, every transaction counted. It fails above either
// limit, or where the figures differ from the committed snapshot, which --update rewrites.
import { readFile, writeFile } from "node:fs/promises";
import type { Contract, Signer } from "ethers";
import { network, tasks } from "hardhat";

const SNAPSHOT = "contracts/gas-snapshot.json";
const LIMITS = { won: 970_000, refunded: 950_000 };
const GAME = 1;
const BUY_IN = 1_000_000;

type Ending = keyof typeof LIMITS;

/** Plays one game on a new chain and a new escrow, and adds up the gas of each function. */
async function play(ending: Ending): Promise<{ calls: Record<string, number>; total: number }> {
  const { ethers } = await network.create();
  const [operator, approver, feeRecipient, referee, ...others] = await ethers.getSigners();
  const players = others.slice(0, 6);
  if (!operator || !approver) throw new Error("Hardhat's network has no accounts.");

  const token = await ethers.deployContract("PlainToken");
  const escrow = await ethers.deployContract("IslandEscrow", [token, feeRecipient, operator, approver]);
  // Each player owns more than the buy-in, so that no balance is cleared for a gas refund.
  for (const player of players) await token.getFunction("mint").send(player, 100 * BUY_IN);

  const calls: Record<string, number> = {};
  async function send(from: Signer, contract: Contract, name: string, ...args: unknown[]): Promise<void> {
    const sent = await contract
      .connect(from)
      .getFunction(name)
      .send(...args);
    calls[name] = (calls[name] ?? 0) + Number((await sent.wait())?.gasUsed);
  }

  await send(operator, escrow, "open", GAME, BUY_IN, referee);
  for (const player of players) {
    await send(player, token, "approve", escrow, BUY_IN);
    await send(player, escrow, "deposit", GAME);
  }
  if (ending === "won") {
    await send(operator, escrow, "lock", GAME, players);
    const winners = players.slice(0, 1).map(({ address }) => address);
    const resultHash = ethers.id("result");
    const approval = await approver.signTypedData(
      { name: "IslandEscrow", version: "1", chainId: 31337, verifyingContract: await escrow.getAddress() },
      {
        Settlement: [
          { name: "gameId", type: "uint256" },
          { name: "winners", type: "address[]" },
          { name: "prize", type: "uint256" },
          { name: "fee", type: "uint256" },
          { name: "resultHash", type: "bytes32" },
        ],
      },
      { gameId: GAME, winners, prize: 5_400_000, fee: 600_000, resultHash },
    );
    await send(operator, escrow, "settle", GAME, winners, resultHash, approval);
  } else {
    await send(operator, escrow, "cancel", GAME);
    await send(operator, escrow, "refundFor", GAME, players);
  }
  return { calls, total: Object.values(calls).reduce((sum, gas) => sum + gas) };
}

await tasks.getTask("build").run({ quiet: true, noTests: true });
const games = { won: await play("won"), refunded: await play("refunded") };

for (const ending of ["won", "refunded"] as const) {
  const { calls, total } = games[ending];
  const fits = total <= LIMITS[ending];
  console.log(`${fits ? "ok  " : "FAIL"} a ${ending} game takes ${total} gas, of at most ${LIMITS[ending]}`);
  for (const [name, gas] of Object.entries(calls)) console.log(`       ${name.padEnd(10)}${String(gas).padStart(7)}`);
  if (!fits) process.exitCode = 1;
}

const snapshot = `${JSON.stringify(games, null, 2)}\n`;
if (process.argv.includes("--update")) {
  await writeFile(SNAPSHOT, snapshot);
} else if ((await readFile(SNAPSHOT, "utf8")) !== snapshot) {
  console.error(`These figures differ from ${SNAPSHOT}. If the change is meant, run: npm run gas -- --update`);
  process.exitCode = 1;
}
