import { expect } from "chai";
import { parseUnits, toQuantity } from "ethers";
import { approver, keyOf, otherReferee, players, referee, startChain, USDC } from "../support/chain.ts";
import { newClock } from "../support/clock.ts";
import { embedWithKey } from "../support/embedded.ts";
import { seatsOf } from "../support/messages.ts";
import { assertProblem, newGameId } from "../support/oracle.ts";
import { until } from "../support/wait.ts";

const chain = await startChain();
const clock = newClock();
const oracle = await embedWithKey(chain, { clock });
after(() => oracle.stop().then(chain.stop));

const statuses = ({ deposits }) => deposits.map(({ status }) => status).join();

let wallets = 0;
async function newPlayer() {
  const wallet = keyOf(`newcomer ${++wallets}`);
  await chain.fund(wallet);
  return wallet;
}

/** Runs `steps` with no blocks being mined, and then mines what they left waiting. */
async function inOneBlock(steps) {
  await chain.rpc("evm_setAutomine", false);
  try {
    await steps();
  } finally {
    await chain.rpc("evm_mine");
    await chain.rpc("evm_setAutomine", true);
  }
}
const operatorSent = () => until(async () => (await chain.pending()).length === 1);

describe("a verdict", () => {
  it("is yes at once for a deposit that was just mined, with what a Release needs", async () => {
    const wallet = await newPlayer();
    const { gameId, depositTransactions } = await oracle.openGame([wallet]);
    const { detail, asOfBlock, ...verdict } = await oracle.verdict(wallet);

    const deposit = {
      gameId: String(gameId),
      wallet: wallet.address,
      amount: "1000000",
      status: "held",
      transactionHash: depositTransactions[0],
      finality: "latest",
    };
    expect(verdict).to.deep.equal({ ok: true, reason: null, deposits: [deposit] });
    expect(detail).to.match(/1\.00 USDC/);
    expect(Number(asOfBlock)).to.equal(await chain.provider.getBlockNumber());
    expect(
      (
        await oracle.verdict(
          { address: wallet.address.toLowerCase() },
          `?gameId=&referee=${referee.address.toLowerCase()}`,
        )
      ).ok,
    ).to.equal(true);
  });

  it("gives the first reason that fits, as a wallet's deposits move on", async () => {
    const wallet = await newPlayer();
    const reason = async (query) => (await oracle.verdict(wallet, query)).reason;
    expect(await reason()).to.equal("no_deposit");

    const first = await oracle.openGame([wallet]);
    const other = await oracle.openGame([], { by: otherReferee });
    expect(await reason(`?gameId=${other.gameId}`)).to.equal("other_game");
    expect(await reason(`?referee=${otherReferee.address}`)).to.equal("other_game");

    await oracle.accept(referee, "Roster", { gameId: first.gameId, revision: 1, seats: first.seats });
    expect(await reason()).to.equal("game_not_open");

    await chain.deposit(wallet, other.gameId);
    await chain.send(wallet, chain.escrow, "refund", other.gameId);
    await oracle.reach(other.gameId, (game) => statuses(game) === "refunded");
    expect(await reason()).to.equal("refunded");
    expect(await reason(`?referee=${referee.address}`)).to.equal("game_not_open");
  });

  it("counts a finished game only when it is named", async () => {
    const wallet = await newPlayer();
    const { gameId } = await oracle.settledGame([wallet]);
    expect((await oracle.verdict(wallet)).reason).to.equal("no_deposit");
    expect((await oracle.verdict(wallet, `?gameId=${gameId}`)).reason).to.equal("game_not_open");
  });
});

describe("filling a table", () => {
  it("a Release gives back that deposit, and not the wallet's next one", async () => {
    const before = await chain.balanceOf(players[0]);
    const { gameId, seats, depositTransactions } = await oracle.openGame();
    const release = { gameId, wallet: players[0].address, depositTransaction: depositTransactions[0] };
    await inOneBlock(async () => {
      await oracle.accept(referee, "Release", release);
      assertProblem(await oracle.send(referee, "Roster", { gameId, revision: 1, seats }), 409, "not_a_depositor");
      await operatorSent();
    });
    await oracle.reach(gameId, (game) => statuses(game) === "refunded,held,held");
    expect(await chain.balanceOf(players[0])).to.equal(before);

    await chain.deposit(players[0], gameId);
    expect((await oracle.send(referee, "Release", release)).status).to.equal(200);
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    expect(statuses(await oracle.reach(gameId, "locked"))).to.equal("seated,seated,seated");
  });

  it("a player who withdraws before the lock sends the game back to open, and a second Roster locks it", async () => {
    const { gameId, seats } = await oracle.openGame();
    await inOneBlock(async () => {
      expect((await oracle.accept(referee, "Roster", { gameId, revision: 1, seats })).status).to.equal("locking");
      await operatorSent();
      const data = chain.escrow.interface.encodeFunctionData("refund", [gameId]);
      const outbid = toQuantity(parseUnits("500", "gwei"));
      await chain.rpc("eth_sendTransaction", {
        from: players[1].address,
        to: chain.address,
        data,
        gas: toQuantity(200_000),
        gasPrice: outbid,
      });
    });
    const { problem } = await oracle.reach(gameId, "open");
    expect([problem.code, problem.wallets]).to.deep.equal(["not_a_depositor", [players[1].address]]);
    expect(problem.detail).to.match(new RegExp(players[1].address));

    await chain.deposit(players[1], gameId);
    expect((await oracle.verdict(players[1], `?gameId=${gameId}`)).ok).to.equal(true);
    expect((await oracle.send(referee, "Roster", { gameId, revision: 1, seats })).body.status).to.equal("open");

    await oracle.accept(referee, "Roster", { gameId, revision: 2, seats: [seats[0], seats[2]] });
    const locked = await oracle.reach(gameId, (game) => statuses(game) === "seated,seated,refunded");
    expect([locked.status, locked.pot, locked.problem]).to.deep.equal(["locked", "2000000", null]);
  });

  it("a Cancel is honoured even though the lock then lands", async () => {
    const { gameId, seats } = await oracle.openGame();
    await inOneBlock(async () => {
      await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
      await operatorSent();
      await oracle.accept(referee, "Cancel", { gameId, reason: "the referee is shutting down" });
    });
    const game = await oracle.reach(gameId, (game) => statuses(game) === "refunded,refunded,refunded");
    expect([game.status, ...game.transactions.map(({ kind }) => kind)]).to.deep.equal([
      "cancelled",
      "open",
      "lock",
      "cancel",
      "refund",
    ]);
  });

  it("a game can be cancelled before it is open", async () => {
    const gameId = newGameId();
    await inOneBlock(async () => {
      expect((await oracle.accept(referee, "Open", { gameId, buyIn: USDC })).status).to.equal("opening");
      expect((await oracle.get("/v1/games?status=opening")).body.games[0].gameId).to.equal(String(gameId));
      await oracle.accept(referee, "Cancel", { gameId, reason: "" });
    });
    await oracle.reach(gameId, "cancelled");
  });

  it("a full table of 32 is locked, and 55 more who had no seat are refunded", async () => {
    const crowd = [];
    while (crowd.length < 87) crowd.push(await newPlayer());
    const { gameId } = await oracle.openGame(crowd);
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats: seatsOf(crowd.slice(0, 32)) });
    const game = await oracle.reach(gameId, ({ payouts }) => payouts.length === 55);
    expect(game.transactions.map(({ kind }) => kind)).to.deep.equal(["open", "lock", "refund", "refund"]);
    expect(await chain.balanceOf(crowd[86])).to.equal(1000n * USDC);
  });
});

describe("an oracle", () => {
  it("a frozen winner holds up nobody, and is paid once thawed", async () => {
    const winner = await newPlayer();
    const { gameId, settlement } = await oracle.proposedGame([winner, players[0]]);
    await chain.send(chain.admin, chain.usdc, "blacklist", winner.address);
    await oracle.accept(approver, "Settlement", settlement);
    const { payouts, problem } = await oracle.reach(gameId, "settled");
    expect([problem, ...payouts.map(({ kind, delivered }) => [kind, delivered])]).to.deep.equal([
      null,
      ["prize", false],
      ["fee", true],
    ]);

    await oracle.settledGame();
    await chain.send(chain.admin, chain.usdc, "unBlacklist", winner.address);
    // A claim that has failed is tried again after this long.
    clock.jump(10_000);
    await oracle.reach(gameId, (game) => game.payouts[0].delivered);
    expect(await chain.balanceOf(winner)).to.equal(1000n * USDC + 800_000n);
  });

  it("games are listed newest first, in pages, and by status", async () => {
    const ids = ({ games }) => games.map(({ gameId }) => gameId);
    const all = (await oracle.get("/v1/games")).body;
    expect(ids(all)).to.deep.equal(ids(all).toSorted((a, b) => b - a));

    for (const status of ["", "open", "locked", "settled", "cancelled", "rejected"]) {
      const paged = [];
      for (let next = ""; next !== null;) {
        const page = (await oracle.get(`/v1/games?status=${status}&limit=2&after=${next}`)).body;
        paged.push(...ids(page));
        next = page.next;
      }
      expect(paged).to.deep.equal(ids({ games: all.games.filter((game) => !status || game.status === status) }));
      expect(paged.length > 0).to.equal(status !== "rejected");
    }
  });

  it("an open game that nobody locks expires into refunds", async () => {
    const { gameId } = await oracle.openGame();
    await chain.skip(30 * 86_400 + 1);
    expect((await oracle.reach(gameId, (game) => statuses(game) === "refunded,refunded,refunded")).status).to.equal(
      "expired",
    );
    await until(async () => (await chain.balanceOf(chain.address)) === 0n, "every other game's refunds too");
  });
});
