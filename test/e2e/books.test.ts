// The close of a month. Every figure is held against the contract's own state, or against a sum done by hand.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { formatEther, parseUnits } from "ethers";
import { createGraphClient } from "../../oracle/client/index.ts";
import { approver, house, operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { parseCsv } from "../support/csv.ts";
import { embedWithKey } from "../support/embedded.ts";
import { tempFolder } from "../support/files.ts";
import { digestOf, resultOf } from "../support/messages.ts";
import { chainSettings } from "../support/oracle.ts";
import { authorize, holds, idle, newAgent, postDeposit } from "../support/relay.ts";

const MARCH = Date.UTC(2040, 2, 1) / 1000;
const FEBRUARY = ["--from", "2040-02", "--to", "2040-02"];
const FORMULA = "=1+1\u202e";
const [ash, birch, host, late] = players;

let chain, oracle, env, agent, endOfFebruary;

/** The second seat is the host's. */
async function lock(gameId, wallets, buyIn) {
  const { seats } = await oracle.openGame(wallets, { gameId, buyIn });
  Object.assign(seats[0], { name: FORMULA });
  Object.assign(seats[1], { name: "OAK", kind: "host" });
  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
  await oracle.reach(gameId, "locked");
  return { gameId, seats, pot: buyIn * BigInt(seats.length) };
}

async function settle({ gameId, seats, pot }, winner) {
  const result = resultOf(gameId, seats, { rules: "chess", ballots: [], winners: [seats[winner].name] });
  await oracle.accept(referee, "Result", result);
  const resultHash = digestOf(chain.domain, "Result", result);
  const winners = [seats[winner].wallet];
  await oracle.accept(approver, "Settlement", { gameId, winners, prize: pot - pot / 10n, fee: pot / 10n, resultHash });
  await oracle.reach(gameId, "settled");
}

/**
 * February: the host wins game 1. It loses game 2, whose winner is frozen. Game 3 is locked. In game 4, one player
 * deposits and withdraws through the relay, and another stays. March: the host loses game 3.
 */
before(async () => {
  chain = await startChain({ anvilArgs: ["--timestamp", String(MARCH - 3_600)] });
  oracle = await embedWithKey(chain, { relay: {} });
  env = { ...chainSettings(chain), ISLAND_DATABASE: oracle.settings.database, ISLAND_ORACLE_URL: oracle.url };

  await settle(await lock(1n, [ash, host], 5n * USDC), 1);
  const second = await lock(2n, [birch, host], USDC);
  await chain.send(chain.admin, chain.usdc, "blacklist", birch.address);
  await settle(second, 0);
  const third = await lock(3n, [ash, host], 2_500_000n);
  await oracle.openGame([late], { gameId: 4n });
  agent = await newAgent(chain);
  await postDeposit(oracle, 4n, await authorize(chain, agent, 4n));
  const { deposits } = await oracle.reach(4n, holds(agent));
  const depositTransaction = deposits.at(-1).transactionHash;
  await chain.skip(600);
  await oracle.send(agent, "Withdrawal", { gameId: 4n, wallet: agent.address, depositTransaction });
  await oracle.reach(4n, ({ payouts }) => payouts.length === 1);
  await idle(oracle);
  endOfFebruary = await chain.provider.getBlockNumber();

  await chain.rpc("evm_mine", MARCH);
  await settle(third, 0);
  await idle(oracle);
});
after(() => oracle.stop().then(chain.stop));

async function report(...args) {
  const { code, stdout, stderr } = await cli(["report", ...args], { env });
  expect(code, stderr).to.equal(0);
  return { stdout, stderr };
}
const json = async (...args) => JSON.parse((await report("--json", ...args)).stdout);
const csv = async (...args) => parseCsv((await report(...args)).stdout.replace(/^\ufeff/, ""));
const sum = (rows, field) => rows.reduce((total, row) => total + BigInt(row[field]), 0n);

it("who is owed at a month's end is what the contract held for each at that block", async () => {
  const { owed, closing, closingBlock } = await json(...FEBRUARY);
  expect(
    owed.map(({ wallet, gameId, kind, detail, amount, name }) => [wallet, gameId, kind, detail, amount, name]),
  ).to.deep.equal([
    [birch.address, "2", "credit", "prize", "1800000", FORMULA],
    [ash.address, "3", "deposit", "seated", "2500000", FORMULA],
    [host.address, "3", "deposit", "seated", "2500000", "OAK"],
    [late.address, "4", "deposit", "held", "1000000", null],
  ]);
  expect(closingBlock).to.equal(endOfFebruary);
  const then = { blockTag: closingBlock };
  expect([BigInt(closing.total), await chain.usdc.balanceOf(chain.address, then)]).to.deep.equal([
    7_800_000n,
    7_800_000n,
  ]);
  for (const { kind, gameId, wallet, amount, detail, since, transactionHash } of owed) {
    if (kind === "credit") expect(await chain.escrow.creditOf(wallet, then)).to.equal(BigInt(amount));
    else expect([null, "held", "seated"][await chain.escrow.stakeOf(gameId, wallet, then)]).to.equal(detail);
    const { blockNumber } = await chain.provider.getTransaction(transactionHash);
    expect(since).to.equal((await chain.provider.getBlock(blockNumber)).timestamp);
  }
  expect((await json("--list", "owed")).owed.map(({ gameId }) => gameId)).to.deep.equal(["2", "4"]);
  expect(await json("--to", "2039")).to.deep.include({ owed: [], games: [], closingBlock: null });
});

it("a name stays text in the spreadsheet and in the terminal", async () => {
  const rows = await csv(...FEBRUARY, "--list", "owed");
  expect(rows[0]).to.include({ wallet: birch.address, game: "2", usdc: "1.80", name: "'=1+1\\u{202e}" });
  const { stdout, stderr } = await report(...FEBRUARY, "--list", "owed", "--text");
  expect(stdout).to.match(
    /wallet +game +kind.*\n +0x\w+ +2 +credit +prize +1\.80 +2040-02-29 23:.* =1\+1\\u\{202e\}\n/,
  );
  expect(stderr).to.match(
    /Who is owed at the end.*\n +0x\w+ +1\.80 USDC +credit +since 2040-02-29 .* game 2 +=1\+1\\u\{202e\}\n/,
  );
});

it("the house earns a game's fee, and its seat's gain or loss, in the month of the settlement", async () => {
  const { stdout, stderr } = await report(...FEBRUARY, "--list", "games");
  expect(stderr).to.match(
    /in fees +1\.20 USDC\s+its seats won +9\.00 USDC\s+its seats staked +6\.00 USDC\s+earned in all +4\.20 USDC/,
  );
  const figures = (rows) => rows.map((row) => Object.values(row).slice(0, -1).join(" "));
  expect(figures(parseCsv(stdout.slice(1)))).to.deep.equal([
    "1 settled 10.00 10.00 0.00 9.00 1.00 5.00 9.00 5.00",
    "2 settled 2.00 2.00 0.00 1.80 0.20 1.00 0.00 -0.80",
    "3 locked 5.00 5.00 0.00 0.00 0.00 0.00 0.00 0.00",
    "4 open 0.00 2.00 1.00 0.00 0.00 0.00 0.00 0.00",
  ]);
  expect(figures(await csv("--from", "2040-03", "--list", "games"))).to.deep.equal([
    "3 settled 5.00 0.00 0.00 4.50 0.50 2.50 0.00 -2.00",
  ]);

  const books = await json();
  const gained = (await chain.balanceOf(house)) + (await chain.balanceOf(host)) - 1000n * USDC;
  expect([BigInt(books.house.earned), sum(books.games, "houseEarned")]).to.deep.equal([gained, gained]);
  expect(sum(books.games, "gasWei")).to.equal(10n ** 20n - (await chain.provider.getBalance(operator.address)));
});

it("a database without the referee's messages says that it cannot tell the house's seats", async () => {
  const empty = await embedWithKey(chain, { operator: undefined });
  await empty.stop();
  const { stdout, stderr } = await report("--json", "--database", empty.settings.database);
  const books = JSON.parse(stdout);
  expect(stderr).to.include("no seats for 3 of the settled games");
  expect(books.games[0]).to.include({ fee: "1000000", houseStaked: null, houseWon: null });
  expect(books.gas, "the calls, named from the chain alone").to.deep.equal((await json()).gas);
});

it("the gas is told by call, with the relay's and the deployment's", async () => {
  const gas = (await csv()).filter(({ kind }) => kind === "gas");
  const calls = await csv("--list", "calls");
  expect(calls.map(({ call, paid_by, transactions }) => `${call} ${paid_by} ${transactions}`)).to.deep.equal([
    `deploy ${chain.admin.address} 1`,
    "open operator 4",
    "relayed_deposit operator 1",
    "relayed_withdrawal operator 1",
    "lock operator 3",
    "settle operator 3",
  ]);
  for (const { call, gas_eth } of calls.slice(1)) {
    const rows = gas.filter((row) => row.call === call);
    expect(parseUnits(gas_eth)).to.equal(rows.reduce((total, { eth }) => total - parseUnits(eth), 0n));
  }
  const [creation] = await chain.provider.getLogs({ address: chain.address, fromBlock: 0 });
  expect(calls[0].gas_eth).to.equal(formatEther((await creation.getTransactionReceipt()).fee));
  expect((await json("--from", "2040-03", "--list", "calls")).calls.map(({ call }) => call)).to.deep.equal(["settle"]);
});

it("a period's receipts are exported in one go, and none is written over", async () => {
  const folder = join(tempFolder(), "february");
  const { stderr } = await report(...FEBRUARY, "--receipts", folder);
  expect(stderr).to.match(/Receipts written to .*: 4\..*\n.*still on: 1\./);
  expect(readdirSync(folder)).to.deep.equal([1, 2, 3, 4].map((gameId) => `game-${gameId}.json`));
  const file = join(folder, "game-3.json");
  expect(JSON.parse(readFileSync(file, "utf8"))).to.deep.equal((await oracle.get("/v1/games/3/receipt")).body);
  expect((await cli(["receipt", "verify", file], { env })).code).to.equal(0);

  const again = await cli(["report", "--receipts", folder], { env });
  expect([again.code, again.stdout]).to.deep.equal([2, ""]);
  expect(again.stderr).to.match(/new or empty folder/);
  const march = tempFolder();
  await report("--from", "2040-03", "--receipts", march);
  expect(readdirSync(march)).to.deep.equal(["game-3.json"]);
});

it("GraphQL gives what is still held, which a filter by status does not", async () => {
  const graph = createGraphClient({ url: `${oracle.url}/graphql` });
  const held = await graph.deposits({ inEscrow: true });
  expect(held.map(({ wallet }) => wallet)).to.deep.equal([late.address]);
  const credits = await graph.payouts({ delivered: false });
  expect(sum([...held, ...credits], "amount")).to.equal(await chain.balanceOf(chain.address));
  const spent = await graph.deposits({ inEscrow: false, status: "SEATED" });
  expect(sum(spent, "amount")).to.equal(17n * USDC);
});
