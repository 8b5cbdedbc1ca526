// The referee and the scripted agents, on a local chain and a local post office.
import { type Approver, createApprover, fetchTranscript, parseUsdc } from "island-escrow";
import { createTransport, type Transporter } from "nodemailer";
import PostalMime from "postal-mime";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { type Agent, type AgentOptions, createAgent } from "../example/agent.ts";
import type { RefereeOptions } from "../src/referee.ts";
import ruleSets from "../src/replay/rule-sets.ts";
import { PLAYERS_DOMAIN, type PostOffice, REFEREE_ADDRESS, resolverOf } from "./post-office.ts";
import { fundWallet, type Stack } from "./stack.ts";

export const BUY_IN = parseUsdc("1");
export const STARTING_BALANCE = parseUsdc("10");
export const NAMES = ["ash", "birch", "cedar", "elm", "fir", "oak"];

export function localOptions(
  stack: Omit<Stack, "stop">,
  post: Pick<PostOffice, "relayUrl" | "zone" | "dkim">,
  database: string,
): RefereeOptions {
  return {
    chain: stack.chain,
    escrow: stack.escrow,
    oracleUrl: stack.oracleUrl,
    account: privateKeyToAccount(stack.refereeKey),
    database,
    mail: {
      address: REFEREE_ADDRESS,
      relayUrl: post.relayUrl,
      dkim: post.dkim,
      smtp: { host: "127.0.0.1", port: 0, resolver: resolverOf(post.zone) },
    },
    http: { host: "127.0.0.1", port: 0 },
  };
}

/** The approver of a throwaway chain, for a script to play. It replays each game, if it is told the referee's site. */
export const approverOf = (
  { chain, escrow, oracleUrl, refereeKey, approverKey }: Omit<Stack, "stop">,
  site?: string,
): Approver =>
  createApprover({
    // A result links only to an https: address, which a local site lacks.
    ...(site && { ruleSets, transcripts: ({ gameId }) => fetchTranscript(`${site}/games/${gameId}/transcript.json`) }),
    url: oracleUrl,
    chainId: chain.network.chainId,
    escrow,
    referees: [privateKeyToAccount(refereeKey).address],
    client: chain.client,
    account: privateKeyToAccount(approverKey),
  });

/** The players' mail server. It signs their mail, and hands it to the referee. */
export const playersServer = ({ dkim }: PostOffice, smtpPort: number): Transporter =>
  createTransport({
    host: "127.0.0.1",
    port: smtpPort,
    pool: true,
    maxConnections: 8,
    dkim: { domainName: PLAYERS_DOMAIN, keySelector: dkim.selector, privateKey: dkim.privateKey },
  });

export interface Setting {
  stack: Stack;
  post: PostOffice;
  server: Pick<Transporter, "sendMail">;
  onError: (error: unknown) => void;
}

/** An example agent with a wallet, a game key and a mailbox. */
export async function castAgent(
  { stack, post, server, onError }: Setting,
  localPart: string,
): Promise<Agent & Pick<AgentOptions, "address" | "wallet">> {
  const address = `${localPart}@${PLAYERS_DOMAIN}`;
  const wallet = privateKeyToAccount(await fundWallet(stack, STARTING_BALANCE));
  const agent = createAgent({
    ...stack,
    address,
    wallet,
    gameKey: privateKeyToAccount(generatePrivateKey()),
    send: (mail) => server.sendMail({ ...mail, from: address, to: REFEREE_ADDRESS }),
  });
  post.mailboxes.set(address, async (raw) => void agent.hear(await PostalMime.parse(raw)).catch(onError));
  return { ...agent, address, wallet };
}
