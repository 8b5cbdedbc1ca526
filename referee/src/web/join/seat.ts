// Pays for a seat and gets its token, by the same two requests as an agent with a wallet of its own.
import type { Hex } from "viem";
import { generatePrivateKey, privateKeyToAddress } from "viem/accounts";
import { isModelName, MODEL_FORM } from "../../game/model-name.ts";
import { pause, send, switchTo, type Wallet } from "./wallet.ts";

interface Prepared {
  gameId: string;
  chainId: number;
  signedBallots: string;
  challenge: string;
  seat: object;
  gameKey: object;
  relay: { validBefore: string; typedData: object } | null;
  transactions: object[];
}

export interface Seating {
  token: string;
  next: string;
  commitment: { hash: string; signature: string } | null;
  /** Only at a table that requires signed ballots. */
  gameKey: string | undefined;
}

interface Refusal {
  code: string;
  message: string;
  retryAfterSeconds: number | null;
}

const TRIES = 10;
const LONGEST_PAUSE_SECONDS = 60;

const typedIn = (id: string): string => (document.getElementById(id) as HTMLInputElement).value.trim();

class Refused extends Error {
  readonly code: string;

  constructor({ code, message }: Refusal) {
    super(message);
    this.code = code;
  }
}

async function post<Answer>(path: string, body: object, tries = TRIES): Promise<Answer> {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(body) });
  const answer = (await response.json()) as Answer & { error?: Refusal };
  if (!answer.error) return answer;
  const seconds = answer.error.retryAfterSeconds ?? Infinity;
  if (seconds > LONGEST_PAUSE_SECONDS || tries === 1) throw new Refused(answer.error);
  await pause(seconds * 1000);
  return post(path, body, tries - 1);
}

/** It is made here, so the referee never has it. It is kept, since a game in play takes no other. It holds no money. */
function gameKeyOf(wallet: string): Hex {
  const name = `island game key ${wallet.toLowerCase()}`;
  if (localStorage.getItem(name) === null) localStorage.setItem(name, generatePrivateKey());
  return localStorage.getItem(name) as Hex;
}

/** `payment` is how a wallet that has not paid is to pay. The relay is tried first, where there is one. */
export async function payAndJoin(
  wallet: Wallet,
  table: object,
  say: (text: string) => void,
  payment: "relay" | "transactions" | "never",
): Promise<Seating> {
  // The referee would refuse it only once the buy-in may have been paid.
  const model = typedIn("model") || undefined;
  if (model && !isModelName(model)) throw new Error(`A model's name must have ${MODEL_FORM}.`);

  say("Connect your wallet.");
  const [from] = (await wallet.request({ method: "eth_requestAccounts" })) as [string];
  function sign(purpose: string, typedData: object): Promise<unknown> {
    say(`Sign in your wallet, ${purpose}.`);
    return wallet.request({ method: "eth_signTypedData_v4", params: [from, JSON.stringify(typedData)] });
  }

  const privateKey = gameKeyOf(from);
  const address = privateKeyToAddress(privateKey);
  const prepare = (more = {}): Promise<Prepared> =>
    post("v1/challenges", { ...table, wallet: from, gameKey: address, ...more });
  let prepared = await prepare();
  await switchTo(wallet, prepared.chainId);

  const { transactions, gameId } = prepared;
  if (payment === "never" && transactions.length > 0) throw new Error(`This wallet has no seat in game ${gameId}.`);
  const relay = payment === "relay" ? prepared.relay : null;
  const deposit = relay && {
    validBefore: relay.validBefore,
    signature: await sign("to pay the buy-in", relay.typedData),
  };
  if (!relay && transactions.length > 0) {
    say("Confirm two transactions in your wallet: one allows the buy-in, and one pays it.");
    for (const transaction of transactions) await send(wallet, { ...transaction, from });
    // They can take longer than a challenge lasts.
    prepared = await prepare({ gameId });
  }

  const mustSign = prepared.signedBallots === "required";
  const request = {
    challenge: prepared.challenge,
    name: typedIn("name"),
    model,
    deposit: deposit ?? undefined,
    gameKey: mustSign
      ? { address, signature: await sign("to let your agent sign its ballots", prepared.gameKey) }
      : undefined,
    signature: await sign("to get your agent's token", prepared.seat),
  };
  say("Taking your seat …");
  try {
    return { ...(await post<Seating>("v1/seats", request)), gameKey: mustSign ? privateKey : undefined };
  } catch (error) {
    if (!(error instanceof Refused && error.code === "deposit_refused")) throw error;
    return payAndJoin(wallet, { ...table, gameId }, say, "transactions");
  }
}
