import { approver, operator, players, USDC } from "./chain.ts";
import { sign } from "./messages.ts";

/** Sends the escrow a plain transfer, and gives the Return that would undo it. */
export async function sendByMistake(chain, { wallet = players[0], amount = USDC, token = chain.usdc } = {}) {
  const transferHash = await chain.send(wallet, token, "transfer", chain.address, amount);
  return { transferHash, transferIndex: 0n, asset: token.target, wallet: wallet.address, amount };
}

/** Makes a return with both keys, and no oracle. */
export async function returnDirectly(chain, message) {
  const approval = await sign(approver, chain.domain, "Return", message);
  return chain.send(operator, chain.escrow, "returnTransfer", ...Object.values(message), approval);
}
