import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { formatEther, parseUnits } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { approver, house, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { parseCsv } from "../support/csv.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed } from "../support/embedded.ts";
import { lagging } from "../support/faults.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, resultOf } from "../support/messages.ts";
import { chainSettings } from "../support/oracle.ts";
import { on, startProxy } from "../support/proxy.ts";
import { until } from "../support/wait.ts";

const NAMES = ['=HYPERLINK("a","b")', "007;=1+1", "Zoë\u202e\n"];
const LONG_ID = 2n ** 200n + 1n;
const MIDNIGHT = Date.UTC(2040, 2, 1) / 1000;

/**
 * In February's last second: a game of 3 USDC whose winner is frozen, and a lock that reverts since a player withdraws.
 * In March's first: the winner's claim and the other player's refund, and then a deposit that stays.
 */
async function play(chain, oracle, proxy, hideRevert) {
  const [winner, second, third] = players;
  const { gameId, seats } = await oracle.openGame(undefined, { gameId: LONG_ID });
  seats.forEach((seat, i) => (seat.name = NAMES[i]));
  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
  await oracle.reach(gameId, "locked");
  const result = resultOf(gameId, seats);
  await oracle.accept(referee, "Result", result);
  await chain.send(chain.admin, chain.usdc, "blacklist", winner.address);
  const resultHash = digestOf(chain.domain, "Result", result);
  const settlement = { gameId, winners: [winner.address], prize: 2_700_000n, fee: 300_000n, resultHash };
  await oracle.accept(approver, "Settlement", settlement);
  await oracle.reach(gameId, "settled");

  const other = await oracle.openGame([second, third], { gameId: 7n });
  await chain.rpc("evm_setAutomine", false);
  await oracle.accept(referee, "Roster", { gameId: 7n, revision: 1, seats: other.seats });
  await until(async () => (await chain.pending()).length);
  const data = chain.escrow.interface.encodeFunctionData("refund", [7n]);
  const first = { gas: "0x40000", maxFeePerGas: "0x174876e800", maxPriorityFeePerGas: "0x174876e800" };
  await chain.rpc("eth_sendTransaction", { from: second.address, to: chain.address, data, ...first });
  if (hideRevert) proxy.faults = [on("eth_getTransactionReceipt", () => ({ result: null }))];
  await chain.rpc("evm_mine", MIDNIGHT - 1);
  await chain.rpc("evm_setAutomine", true);
  await oracle.reach(7n, ({ problem }) => problem);
  proxy.faults = [];
  const spentInFebruary = 10n ** 20n - (await chain.provider.getBalance(operator.address));

  await chain.rpc("evm_setNextBlockTimestamp", MIDNIGHT);
  await chain.send(third, chain.escrow, "refund", 7n);
  // The database has no record of the operator's calls that follow, as after a restore.
  await oracle.stop();
  await chain.send(chain.admin, chain.usdc, "unBlacklist", winner.address);
  await chain.send(operator, chain.escrow, "claim", winner.address);
  await chain.send(operator, chain.escrow, "open", 8n, 5n * USDC, referee.address);
  await chain.deposit(second, 8n);
  return { spentInFebruary, spent: 10n ** 20n - (await chain.provider.getBalance(operator.address)) };
}

describe("report", () => {
  it("waits for a node that is behind the index", async () => {
    const chain = await startChain();
    const proxy = await startProxy(chain.url);
    afterTest(() => Promise.all([proxy.stop(), chain.stop()]));
    await chain.send(operator, chain.escrow, "open", 1n, USDC, referee.address);
    await chain.deposit(players[0], 1n);
    const env = { ...chainSettings(chain), ISLAND_DATABASE: join(tempFolder(), "oracle.sqlite") };
    writeFileSync(env.ISLAND_DATABASE, "");
    const first = await cli(["report"], { env });

    let lagsLeft = 3;
    const asksForHead = ({ method, params }) => method === "eth_getBlockByNumber" && params[0] === "latest";
    proxy.faults = [(call, next) => (asksForHead(call) && lagsLeft-- > 0 ? lagging(1)(call, next) : next(call))];
    const second = await cli(["report"], { env: { ...env, ISLAND_RPC_URL: proxy.url } });
    expect(second.code, second.stderr).to.equal(0);
    expect(second.stdout).to.equal(first.stdout).and.include("deposit");
    expect(lagsLeft).to.be.below(0);
  });

  onEachDatabase(({ newDatabase, postgres }) => {
    it("gives each period's books, to the unit and the wei", async () => {
      const chain = await startChain({
        anvilArgs: ["--timestamp", String(MIDNIGHT - 3_600), "--slots-in-an-epoch", "1"],
      });
      afterTest(chain.stop);
      const database = await newDatabase();
      const proxy = await startProxy(chain.url);
      afterTest(proxy.stop);
      const oracle = await embed(chain, {
        database,
        rpcUrls: [proxy.url],
        operator: privateKeyToAccount(operator.privateKey),
      });
      let stopped;
      const { stop } = oracle;
      afterTest((oracle.stop = () => (stopped ??= stop())));
      await oracle.ready();
      // One of the two runs has a node that hides the revert from the sender.
      const { spentInFebruary, spent } = await play(chain, oracle, proxy, Boolean(postgres));
      expect(oracle.log.join()).to.match(postgres ? /transaction lost its nonce/ : /transaction reverted/);
      await chain.send(players[3], chain.usdc, "transfer", chain.address, 25n);
      const env = { ...chainSettings(chain), ISLAND_DATABASE: database, TZ: "Pacific/Auckland" };

      const february = await cli(["report", "--from", "2040-02", "--to", "2040/2/29"], { env });
      expect(february.code, february.stderr).to.equal(0);
      expect(february.stderr).to.match(/owed at the end +3.70 USDC, of which 2.70 USDC in credits/);
      expect(february.stderr).to.not.match(/may still change/);
      expect(february.stdout[0]).to.equal("\ufeff");
      const rows = parseCsv(february.stdout.slice(1));
      const [formula, number, foreign] = [`'${NAMES[0]}`, "'007;'=1+1", "'Zoë\\u{202e}\\u{a}"];
      const [long, [one, two, three]] = [`'${LONG_ID}`, players.map(({ address }) => address)];
      expect(
        rows
          .filter(({ kind }) => kind !== "gas")
          .map(({ kind, game, name, wallet, usdc, balance_usdc }) => [kind, game, name, wallet, usdc, balance_usdc]),
      ).to.deep.equal([
        ["opening", "", "", "", "", "0.00"],
        ["deposit", long, formula, one, "1.00", "1.00"],
        ["deposit", long, number, two, "1.00", "2.00"],
        ["deposit", long, foreign, three, "1.00", "3.00"],
        ["prize", long, formula, one, "-2.70", "0.30"],
        ["fee", long, "", house.address, "-0.30", "0.00"],
        ["credit", long, formula, one, "2.70", "2.70"],
        ["deposit", "7", "", two, "1.00", "3.70"],
        ["deposit", "7", "", three, "1.00", "4.70"],
        ["refund", "7", "", two, "-1.00", "3.70"],
        ["closing", "", "", "", "", "3.70"],
        ["later", "", "", "", "", "1.30"],
        ["owed", "", "", "", "", "5.00"],
        ["balance", "", "", "", "", "5.000025"],
        ["surplus", "", "", "", "", "0.000025"],
      ]);
      const gas = rows.filter(({ kind }) => kind === "gas");
      expect(gas.map(({ game }) => game)).to.deep.equal([long, long, long, "7", "7"]);
      expect(gas.map(({ call }) => call)).to.deep.equal(["open", "lock", "settle", "open", "lock"]);
      expect(gas.at(-1).time_utc).to.equal("2040-02-29 23:59:59");
      expect(gas.reduce((sum, { eth }) => sum - parseUnits(eth), 0n)).to.equal(spentInFebruary);

      const lines = await cli(["report", "--to", "2040-02", "--list", "games"], { env });
      const costOf = (rows, field) => rows.reduce((sum, row) => sum + parseUnits(row[field]), 0n);
      const games = parseCsv(lines.stdout.slice(1));
      expect(games.map(({ game, status }) => `${game} ${status}`)).to.deep.equal([`${long} settled`, "7 open"]);
      expect(costOf(games, "gas_eth"), "with the lock that reverted").to.equal(spentInFebruary);

      await chain.giveEth(chain);
      await chain.send(chain, chain.usdc, "transfer", stranger.address, 26n);
      const short = await cli(["report", "--from", "2040-03-01", "--json"], { env });
      expect(short.code).to.equal(1);
      expect(short.stderr).to.match(/may still change.*\nerror: The escrow holds 0.000001 USDC less than it owes/);
      expect(short.stderr).to.include(`${formatEther(spent - spentInFebruary)} ETH`);
      const { opening, totals, closing, reconciliation, final } = JSON.parse(short.stdout);
      expect({ opening, totals, closing, surplus: reconciliation.surplus, final }).to.deep.equal({
        opening: { deposits: "1000000", credits: "2700000", total: "3700000" },
        totals: {
          deposit: "5000000",
          prize: "0",
          fee: "0",
          refund: "-1000000",
          credit: "0",
          claim: "-2700000",
          gasWei: String(spent - spentInFebruary),
        },
        closing: { deposits: "5000000", credits: "0", total: "5000000" },
        surplus: "-1",
        final: false,
      });
    });
  });

  for (const [args, complaint] of [
    [["--from", "01/02/2040"], /--from is not valid.*2026-12-31/],
    [["--to", "2041-02-29"], /--to is not valid.*no such date/],
    [["--from", "2041", "--to", "2040-12-31"], /--from is after --to/],
    [["--text"], /--text needs --list/],
    [["--list", "players"], /--list is not valid.*owed, games, calls/],
    [["--escrow", stranger.address], /no island-escrow\.sqlite in this folder\. Run this where serve runs/],
    [["--escrow", stranger.address, "--database", "mistyped.sqlite"], /no database where ISLAND_DATABASE says/],
  ]) {
    it(`refuses ${args.join(" ")}, before it asks the chain`, async () => {
      const provider = await startProxy("");
      const env = { ISLAND_RPC_URL: provider.url, ISLAND_ESCROW: stranger.address };
      const { code, stdout, stderr } = await cli(["report", ...args], { env }).finally(provider.stop);
      expect([code, stdout, provider.calls]).to.deep.equal([2, "", []]);
      expect(stderr).to.match(complaint);
    });
  }
});
