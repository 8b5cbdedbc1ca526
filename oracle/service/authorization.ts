// What a player signs in order to deposit with no ETH.
import { type Address, stringify } from "viem";
import { authorizationIn, type DepositAuthorization, readTokenDomain } from "../escrow/usdc/authorization.ts";
import { unknownGame } from "../games/admission.ts";
import { type GameFacts, termsOf } from "../games/facts.ts";
import { requireRoom } from "../games/relay.ts";
import { type Domain, DOMAIN_FIELDS } from "../protocol/eip712.ts";
import { Problem } from "../protocol/problems.ts";
import type { WalletTypedData } from "../protocol/typed-data.ts";
import { isContractsFault } from "../rpc/errors.ts";
import { escrowState } from "../store/cursor.ts";
import { readFacts } from "../store/facts.ts";
import type { Service } from "./context.ts";
import { catchUp, withIndex } from "./freshness.ts";

const DEFAULT_LIFE_SECONDS = 600;

const domains = new WeakMap<Service, Promise<Domain | null>>();

/** Read once, when it is first wanted. Null for a token on `local` that has none. */
export function tokenDomain(service: Service): Promise<Domain | null> {
  const read = (): Promise<Domain | null> =>
    readTokenDomain(service.chain, service.setup.token).catch((error: unknown) => {
      if (service.chain.network.name === "local" && isContractsFault(error)) return null;
      domains.delete(service);
      throw error;
    });
  const domain = domains.get(service) ?? read();
  domains.set(service, domain);
  return domain;
}

/** In seconds. A quiet chain's last block is behind the clock, and a local chain's can be ahead of it. */
export const timeOf = ({ escrow }: GameFacts): number => Math.max(escrow.timestamp, Math.floor(Date.now() / 1000));

export async function authorizationFor(
  service: Service,
  game: GameFacts,
  { wallet, validBefore }: { wallet: Address; validBefore: bigint },
): Promise<DepositAuthorization> {
  const { gameId } = game;
  const terms = termsOf(game);
  if (!terms) throw unknownGame(gameId);
  const domain = await tokenDomain(service);
  if (!domain) {
    throw new Problem("relay_off", `The token ${service.setup.token} has no EIP-712 name and version to sign with.`);
  }
  const { escrow } = service.deployment;
  return authorizationIn(domain, { escrow, gameId, wallet, buyIn: terms.buyIn, validBefore });
}

export async function prepareDeposit(
  service: Service,
  { gameId, wallet, ...given }: { gameId: bigint; wallet: Address; validBefore?: bigint | undefined },
): Promise<{ validBefore: bigint; typedData: WalletTypedData }> {
  await catchUp(service);
  const game = await withIndex(service, "read", (db, cursor) => readFacts(db, gameId, escrowState(cursor)));
  const validBefore = given.validBefore ?? BigInt(timeOf(game) + DEFAULT_LIFE_SECONDS);
  const { types, message, ...rest } = await authorizationFor(service, game, { wallet, validBefore });
  requireRoom(game, { wallet, validBefore }, timeOf(game));
  return {
    validBefore,
    typedData: {
      ...rest,
      types: { EIP712Domain: DOMAIN_FIELDS, ...types },
      message: JSON.parse(stringify(message)) as Record<string, unknown>,
    },
  };
}
