// Players with USDC and no ETH. The authorization is written out again from EIP-3009, and signed with ethers.
import { AbiCoder, keccak256, TypedDataEncoder } from "ethers";
import { keyOf, USDC } from "./chain.ts";
import { until } from "./wait.ts";

export const AUTHORIZATION_TYPES = {
  ReceiveWithAuthorization: [
    { name: "from", type: "address" },
    { name: "to", type: "address" },
    { name: "value", type: "uint256" },
    { name: "validAfter", type: "uint256" },
    { name: "validBefore", type: "uint256" },
    { name: "nonce", type: "bytes32" },
  ],
};

let agents = 0;

export async function newAgent(chain, balance = USDC) {
  const agent = keyOf(`agent ${++agents}`);
  await chain.send(chain.admin, chain.usdc, "mint", agent.address, balance);
  return agent;
}

/** The body to post. `wallet` is a key, or anything with an `address` and a `sign(digest)`. */
export async function authorize(chain, wallet, gameId, { value = USDC, life = 3600 } = {}) {
  const validBefore = (await chain.provider.getBlock("latest")).timestamp + life;
  const nonce = keccak256(AbiCoder.defaultAbiCoder().encode(["address", "uint256"], [chain.address, gameId]));
  const digest = TypedDataEncoder.hash(
    { name: "USD Coin", version: "2", chainId: chain.chainId, verifyingContract: chain.token },
    AUTHORIZATION_TYPES,
    { from: wallet.address, to: chain.address, value, validAfter: 0, validBefore, nonce },
  );
  const signature = wallet.signingKey ? wallet.signingKey.sign(digest).serialized : await wallet.sign(digest);
  return { wallet: wallet.address, validBefore: String(validBefore), signature };
}

export const postDeposit = (oracle, gameId, body) => oracle.post(`/v1/games/${gameId}/deposits`, body);

export const idle = (oracle) => until(async () => (await oracle.get("/v1/status")).body.pendingTransactions === "0");

export const holds = (wallet) => (game) =>
  game.deposits.some((deposit) => deposit.wallet === wallet.address && deposit.status === "held");
