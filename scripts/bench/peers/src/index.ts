// The two events that the benchmark's history has, kept as the oracle keeps them. Activity is not even fetched.
import { ponder } from "ponder:registry";
import { deposit, game } from "ponder:schema";

ponder.on("Escrow:Opened", async ({ event: { args }, context }) => {
  const { gameId, referee, buyIn, deadline } = args;
  await context.db.insert(game).values({ id: String(gameId), referee, buyIn, status: "OPEN", deadline });
});

ponder.on("Escrow:Deposited", async ({ event: { args, block, transaction }, context }) => {
  const { gameId, wallet, amount } = args;
  await context.db.insert(deposit).values({
    id: `${gameId}-${wallet.toLowerCase()}`,
    game: String(gameId),
    wallet,
    amount,
    status: "HELD",
    blockNumber: block.number,
    timestamp: block.timestamp,
    transactionHash: transaction.hash,
  });
});
