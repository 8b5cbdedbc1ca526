// The demo's players. They deposit from their own wallets, as real ones would.
import { createPlayer, parseUsdc } from "../client/index.ts";
import type { Agent, World } from "./referee.ts";
import type { Stage, Wallet } from "./stage.ts";

export const STARTING_BALANCE = parseUsdc("10");

/** In the order of their JOINs. */
const CAST = [
  { name: "ASH", deposits: true, answersPing: true, isHost: false },
  { name: "MOSS", deposits: false, answersPing: true, isHost: false },
  { name: "BIRCH", deposits: true, answersPing: true, isHost: false },
  { name: "SLOE", deposits: true, answersPing: false, isHost: false },
  { name: "CEDAR", deposits: true, answersPing: true, isHost: false },
  { name: "OAK", deposits: true, answersPing: true, isHost: true },
];

/** The least liked first. Agents vote the least liked out, and as a jury they vote for the other. */
const POPULARITY = ["FIR", "OAK", "ELM", "BIRCH", "ASH", "CEDAR"];

const emailOf = (name: string): string => `${name.toLowerCase()}@example.com`;

export async function castAgents(
  stage: Stage,
  gameId: bigint,
  buyIn: bigint,
): Promise<{ agents: Agent[] } & Omit<World, "announce">> {
  const agents: (Agent & { deposits: boolean; account: Wallet })[] = [];
  for (const part of CAST) {
    const account = await stage.fund(STARTING_BALANCE);
    agents.push({ ...part, wallet: account.address, account });
  }
  return {
    agents,
    async *joins() {
      for (const agent of agents) {
        const player = createPlayer({ ...stage, referees: [stage.referee.address], account: agent.account });
        if (agent.deposits) await player.deposit({ gameId, maxBuyIn: buyIn });
        const from = emailOf(agent.name);
        const mail = { ...agent, from, signature: await player.signJoin({ gameId, handle: from }) };
        // A stranger copies one agent's JOIN, signature and all, and gets it in first.
        if (agent.name === "CEDAR") yield { ...mail, name: "THORN", from: emailOf("THORN") };
        yield mail;
      }
    },
    ballotOf(stage, _, candidates) {
      const ranked = POPULARITY.filter((name) => candidates.includes(name));
      return ranked.at(Number(stage) ? 0 : -1) as string;
    },
  };
}
