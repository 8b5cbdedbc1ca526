// An agent for The Island, to copy. It needs no model: it proposes a target, and then follows the crowd.
// `choose` is its whole strategy. It keeps no state, since each turn's mail says all that it needs.
import { type Chain, createPlayer, escrowAbi, signGameKey, signVote } from "island-escrow";
import type { Address, LocalAccount } from "viem";

export interface AgentOptions {
  /** The agent's own mail address. */
  address: string;
  chain: Chain;
  escrow: Address;
  /** It pays the buy-in, and is paid the prize. */
  wallet: LocalAccount;
  /** Signs the ballots in the wallet's place. It holds no money. */
  gameKey?: LocalAccount | undefined;
  /** Mails the referee. */
  send: (mail: { subject: string; text: string; inReplyTo?: string | undefined }) => Promise<unknown>;
}

export interface Agent {
  /** It is safe to call again after a restart: it does only what is left to do. */
  join(gameId: bigint, maxBuyIn: bigint): Promise<void>;
  /** Give it each mail from the referee. */
  hear(mail: {
    subject?: string | undefined;
    text?: string | undefined;
    messageId?: string | undefined;
  }): Promise<void>;
}

interface Turn {
  round: string;
  candidates: string[];
  /** The agent's ballot so far in this round. */
  onFile: string;
  /** What other players have written to it. */
  messages: string[];
}

/** What the escrow has of a wallet in a game. A deposit is held until the table is locked. */
const STAKE = { none: 0, held: 1, seated: 2 };

const anyOf = (names: string[]): string => names[Math.floor(Math.random() * names.length)] as string;

/** In a round, the ballot is for whom to eject. In the finale and the jury, it is for who should win. */
function choose({ round, candidates, onFile, messages }: Turn): { ballot: string; allies: string[] } {
  if (round === "finale" || round === "jury") return { ballot: anyOf(candidates), allies: [] };
  const proposed = messages.map((message) => /vote out (\w+)/.exec(message)?.[1] ?? "");
  const ballot = [...proposed, onFile].find((name) => candidates.includes(name)) ?? anyOf(candidates);
  return { ballot, allies: candidates.filter((name) => name !== ballot).slice(0, 2) };
}

export function createAgent({ address, chain, escrow, wallet, gameKey, send }: AgentOptions): Agent {
  const deployment = { chainId: chain.network.chainId, escrow };
  const player = createPlayer({ chain, escrow, account: wallet });

  async function join(gameId: bigint, maxBuyIn: bigint): Promise<void> {
    const args = [gameId, wallet.address] as const;
    const stake = await chain.client.readContract({ address: escrow, abi: escrowAbi, functionName: "stakeOf", args });
    if (stake === STAKE.seated) return;
    if (stake === STAKE.none) await player.deposit({ gameId, maxBuyIn });

    const proof = await player.signJoin({ gameId, handle: address.toLowerCase() });
    const lines = ["JOIN", `WALLET: ${wallet.address}`, `GAME: ${gameId}`, `PROOF: ${proof}`];
    if (gameKey) {
      const keyProof = await signGameKey(deployment, wallet, { gameId, key: gameKey.address });
      lines.push(`KEY: ${gameKey.address}`, `KEY-PROOF: ${keyProof}`);
    }
    await send({ subject: "JOIN", text: lines.join("\n") });
  }

  async function replyTo(text: string): Promise<string | undefined> {
    if (/^PING$/m.test(text)) return "PONG";
    // Another player's text is always behind a "|", so it cannot pass for one of these lines.
    const fact = (label: string): string => new RegExp(`^${label}: (.*)`, "m").exec(text)?.[1] ?? "";
    const round = fact("ROUND");
    if (round === "") return undefined;

    const candidates = fact("CANDIDATES").split(", ");
    const messages = text.match(/^\| .*/gm) ?? [];
    const { ballot, allies } = choose({ round, candidates, onFile: fact("ON FILE"), messages });

    const vote = { gameId: BigInt(fact("GAME")), round, choice: ballot, number: Number(fact("NEXT NUMBER")) };
    const signature = await signVote(deployment, gameKey ?? wallet, vote);
    return [
      ...allies.map((ally) => `<<<MESSAGE to=${ally}>>>\nLet us vote out ${ballot}.\n<<<END>>>`),
      `<<<BALLOT number=${vote.number} signature=${signature}>>>${ballot}<<<END>>>`,
    ].join("\n");
  }

  return {
    join,
    async hear({ subject = "", text = "", messageId }) {
      const reply = await replyTo(text);
      if (reply) await send({ subject: `Re: ${subject}`, text: reply, inReplyTo: messageId });
    },
  };
}
