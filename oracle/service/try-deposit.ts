// Whether a signed deposit would succeed on chain and, where it would not, the reason in the player's terms.
import { type Address, type Hex, toHex } from "viem";
import { calldata } from "../escrow/contract.ts";
import { type DepositAuthorization, isUsed } from "../escrow/usdc/authorization.ts";
import { balanceOf } from "../escrow/usdc/token.ts";
import { readRestriction } from "../escrow/usdc/transferable.ts";
import { authorizationUsed, RELAY_GAS, relayCall, type RelayRequest } from "../games/relay.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { hashTypedData } from "../protocol/eip712.ts";
import { Problem } from "../protocol/problems.ts";
import { recoverQuickly } from "../protocol/recover.ts";
import { isWrapped } from "../protocol/signatures.ts";
import type { Block } from "../rpc/blocks.ts";
import { explain, isContractsFault } from "../rpc/errors.ts";
import { acceptsOnceSetUp, codeAccepts, readWalletKind, type WalletKind } from "../rpc/wallets.ts";
import type { Service } from "./context.ts";

/** Well over the cap, so that a costly signature can be told from a wrong one. */
const SIMULATION_GAS = toHex(4 * RELAY_GAS);

const OWN_TRANSACTION = "Call approve(escrow, buyIn) on USDC, and then deposit(gameId) on the escrow, from the wallet.";

interface Posted {
  /** With the signature in the form that would be sent. */
  request: RelayRequest;
  /** The signature as it was posted. */
  posted: Hex;
  authorization: DepositAuthorization;
}

interface Candidate extends Posted {
  digest: Hex;
  /** The key that the signature recovers to, if any. */
  signer: Address | null;
}

/** Throws the reason why the deposit would fail at `head`, if it would. */
export async function tryDeposit(service: Service, posted: Posted, head: Block): Promise<void> {
  const digest = hashTypedData(posted.authorization);
  const recovered = await recoverQuickly(digest, posted.request.signature);
  const candidate = { ...posted, digest, signer: recovered?.signer ?? null };
  await requireBuyIn(service, candidate, head);

  const data = calldata(relayCall(candidate.request));
  const call = { from: service.key?.address, to: service.deployment.escrow, data, gas: SIMULATION_GAS };
  const gas = await service.chain.client
    .request({ method: "eth_estimateGas", params: [call, toHex(head.number)] })
    .then(Number, async (error: unknown) => {
      if (!isContractsFault(error)) throw error;
      throw (
        (await signatureProblem(service, candidate)) ??
        (await tokenProblem(service, candidate, head)) ??
        new Problem("relay_failed", `The deposit fails in simulation. ${explain(error)}`)
      );
    });
  if (gas > RELAY_GAS) {
    throw new Problem("relay_too_costly", `The deposit needs ${gas} gas, and the relay pays for ${RELAY_GAS} at most.`);
  }
}

/** Empty wallets are free to make, so one is turned away after a single read, with no simulation of its own. */
async function requireBuyIn({ chain, setup }: Service, candidate: Candidate, head: Block): Promise<void> {
  const { wallet } = candidate.request;
  const buyIn = candidate.authorization.message.value;
  const balance = await balanceOf(chain, setup.token, wallet, head.hash);
  if (balance >= buyIn) return;

  // A mistaken address is empty too, and its sender must not be told to put money in it.
  const mayBeItsOwn = candidate.signer === wallet || isWrapped(candidate.posted);
  if (!mayBeItsOwn && (await readWalletKind(chain.client, wallet)) === "codeless")
    throw badSignature(candidate, "codeless");
  const detail = `${wallet} holds ${formatUsdc(balance)}, and the buy-in is ${formatUsdc(buyIn)}.`;
  throw new Problem("insufficient_balance", detail);
}

async function tokenProblem({ chain }: Service, candidate: Candidate, head: Block): Promise<Problem | undefined> {
  const { request, authorization } = candidate;
  const parties = {
    token: authorization.domain.verifyingContract,
    escrow: authorization.message.to,
    wallet: request.wallet,
  };
  const [used, restriction] = await Promise.all([
    isUsed(chain, authorization, head.hash),
    readRestriction(chain, parties, head.hash),
  ]);
  return used ? authorizationUsed(request) : restriction;
}

/** USDC checks a key's signature only where the wallet has no code. Otherwise it asks that code, even a delegate's. */
async function signatureProblem({ chain, setup }: Service, candidate: Candidate): Promise<Problem | undefined> {
  const { client } = chain;
  const { request, posted, digest, signer } = candidate;
  const { wallet, signature } = request;
  const kind = await readWalletKind(client, wallet);
  const accepted =
    kind === "codeless" ? signer === wallet : await codeAccepts(client, setup.token, { wallet, digest, signature });
  if (accepted) return undefined;

  if (signer === wallet) return delegateRefuses(wallet);
  if (await acceptsOnceSetUp(client, { wallet, digest, signature: posted })) return notSetUp(wallet, kind);
  return badSignature(candidate, kind);
}

function delegateRefuses(wallet: Address): Problem {
  return new Problem(
    "delegate_refuses",
    `${wallet} is an EIP-7702 account, so USDC asks its delegate about a signature, and the delegate's isValidSignature is missing or refuses the key's. Deposit with a transaction of your own, which needs a little ETH.`,
    { hint: `${OWN_TRANSACTION} Or remove the delegation, and post this again.` },
  );
}

function notSetUp(wallet: Address, kind: WalletKind): Problem {
  const [code, state] =
    kind === "codeless"
      ? (["wallet_not_deployed", "is not deployed yet"] as const)
      : (["wallet_not_updated", "accepts this signer only after an update that is not on chain yet"] as const);
  return new Problem(
    code,
    `The smart wallet ${wallet} ${state}, so USDC cannot check its signature. Deposit with a transaction of your own: the wallet sets itself up with it.`,
    { hint: `${OWN_TRANSACTION} Or send any transaction from it, and post this again.` },
  );
}

function badSignature(
  { request: { wallet }, authorization: { domain }, signer }: Candidate,
  kind: WalletKind,
): Problem {
  const recovers = `recovers to ${signer ?? "no address"}, not to ${wallet}`;
  const finding = {
    codeless: `${recovers}. No smart wallet is deployed at that address`,
    delegated: `${recovers}, and is not accepted by that account's EIP-7702 delegate (ERC-1271)`,
    contract: `is not accepted by the code at ${wallet} (ERC-1271)`,
  }[kind];
  const detail = `In the token's domain ${domain.name} version ${domain.version}, chain ${domain.chainId}, contract ${domain.verifyingContract}, the signature of this ReceiveWithAuthorization ${finding}.`;
  return new Problem("bad_signature", detail, { recovered: signer, domain });
}
