// Random play straight on the contract, and the check that an oracle's index says what the contract says.
import { expect } from "chai";
import { id } from "ethers";
import { approver, operator, players, referee, USDC } from "./chain.ts";
import { sign } from "./messages.ts";
import { newGameId } from "./oracle.ts";
import { until } from "./wait.ts";

/** Plays one game to a random end, with quiet stretches between its calls. `onDeposit` hears of each deposit. */
export async function playRandomGame(chain, random, onDeposit = async () => {}) {
  const { escrow } = chain;
  const gameId = newGameId();
  const send = async (...call) => {
    if (random() < 0.3) await chain.rpc("anvil_mine", Math.ceil(random() * 25), 0);
    return chain.receiptOf(await chain.send(call[0], escrow, ...call.slice(1)));
  };

  await send(operator, "open", gameId, USDC, referee.address);
  const depositors = players.filter((_, i) => i < 2 || random() < 0.4);
  for (const wallet of depositors) {
    await onDeposit(wallet, gameId, Number((await send(wallet, "deposit", gameId)).blockNumber));
  }
  if (random() < 0.5) await send(depositors.pop(), "refund", gameId);
  const seated = depositors.slice(0, 3).map(({ address }) => address);

  const end = Math.floor(random() * 4);
  if (end >= 1) await send(operator, "lock", gameId, seated);
  if (end === 2) {
    await send(operator, "cancel", gameId);
    await send(operator, "refundFor", gameId, seated);
  } else if (end === 3) {
    const pot = USDC * BigInt(seated.length);
    const settlement = {
      gameId,
      winners: seated.slice(0, 1),
      prize: pot - pot / 10n,
      fee: pot / 10n,
      resultHash: id("result"),
    };
    await send(
      operator,
      "settle",
      gameId,
      settlement.winners,
      settlement.resultHash,
      await sign(approver, chain.domain, "Settlement", settlement),
    );
  }
  return gameId;
}

const ON_CHAIN = {
  open: 1n,
  locking: 1n,
  locked: 2n,
  awaiting_approval: 2n,
  rejected: 2n,
  settled: 3n,
  cancelled: 4n,
  expired: 5n,
};
const STAKES = { refunded: 0n, held: 1n, seated: 2n };

/** Waits until the oracle is at the chain's head, then compares each game, stake and the balance with the contract's views. */
export async function assertIndexIsWhole(chain, oracle) {
  const head = await chain.provider.getBlockNumber();
  const { index } = await until(async () => {
    const { body } = await oracle.get("/v1/status");
    return body.ready && Number(body.index.block) === head && body;
  }, `the index to reach block ${head}`);
  expect(BigInt(index.activityCount)).to.equal((await chain.escrow.activity()).count);

  const games = [];
  for (let next = ""; next !== null;) {
    const { body } = await oracle.get(`/v1/games?limit=100&after=${next}`);
    games.push(...body.games);
    next = body.next;
  }
  const opened = await chain.escrow.queryFilter(chain.escrow.filters.Opened());
  expect(games.map(({ gameId }) => BigInt(gameId)).reverse()).to.deep.equal(opened.map(({ args }) => args.gameId));

  let owed = 0n;
  for (const { gameId, status, buyIn, pot, deadline, deposits, payouts } of games) {
    const [onChain, ...stakes] = await Promise.all([
      chain.escrow.getGame(gameId),
      ...players.map(({ address }) => chain.escrow.stakeOf(gameId, address)),
    ]);
    expect(
      [ON_CHAIN[status], BigInt(buyIn), BigInt(pot) / BigInt(buyIn), BigInt(deadline)],
      `game ${gameId}`,
    ).to.deep.equal([...onChain]);
    const stakeOf = ({ address }) => STAKES[deposits.find(({ wallet }) => wallet === address)?.status ?? "refunded"];
    expect(players.map(stakeOf), `game ${gameId}`).to.deep.equal(stakes);
    for (const deposit of deposits)
      if (deposit.status === "held" || (deposit.status === "seated" && status !== "settled"))
        owed += BigInt(deposit.amount);
    for (const payout of payouts) if (!payout.delivered) owed += BigInt(payout.amount);
  }
  expect(owed).to.equal(await chain.balanceOf(chain.address));
  return games;
}
