// The demo's players. They deposit from their own wallets, as real ones would.
import { createPlayer, parseUsdc, type Player } from "../client/index.ts";
import type { World } from "./referee.ts";
import type { Stage } from "./stage.ts";

export const STARTING_BALANCE = parseUsdc("10");

/** In the order of their JOINs. */
const JOINERS = ["ASH", "MOSS", "BIRCH", "SLOE", "CEDAR"];
const HOST = "OAK";
const NEVER_PAYS = "MOSS";
const NEVER_ANSWERS = "SLOE";

/** The least liked first. Agents vote the least liked out, and as a jury they vote for the other. */
const POPULARITY = ["FIR", "OAK", "ELM", "BIRCH", "ASH", "CEDAR"];

const emailOf = (name: string): string => `${name.toLowerCase()}@example.com`;

export interface Agent {
  name: string;
  player: Player;
}

export async function castAgents(
  stage: Stage,
  gameId: bigint,
  buyIn: bigint,
): Promise<{ agents: Agent[] } & Omit<World, "announce">> {
  async function cast(name: string): Promise<Agent> {
    const account = await stage.fund(STARTING_BALANCE);
    return { name, player: createPlayer({ ...stage, referees: [stage.referee.address], account }) };
  }
  const joiners: Agent[] = [];
  for (const name of JOINERS) joiners.push(await cast(name));
  const host = await cast(HOST);

  return {
    agents: [...joiners, host],
    host,
    async *joins() {
      for (const { name, player } of joiners) {
        if (name !== NEVER_PAYS) await player.deposit({ gameId, maxBuyIn: buyIn });
        const handle = emailOf(name);
        const mail = { handle, name, wallet: player.wallet, signature: await player.signJoin({ gameId, handle }) };
        // A stranger copies one agent's JOIN, signature and all, and gets it in first.
        if (name === "CEDAR") yield { ...mail, name: "THORN", handle: emailOf("THORN") };
        yield mail;
      }
    },
    ping: (handle, table) => (handle === emailOf(NEVER_ANSWERS) ? table.silent(handle) : table.answered(handle)),
    ballotOf(stage, _, candidates) {
      const ranked = POPULARITY.filter((name) => candidates.includes(name));
      return ranked.at(Number(stage) ? 0 : -1) as string;
    },
  };
}
