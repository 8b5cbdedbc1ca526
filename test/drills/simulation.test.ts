// `npm run simulate` sets GAMES and KILLS for a long run. SEED picks other games and faults.
import { expect } from "chai";
import { onEachDatabase } from "../support/databases.ts";
import { simulate } from "../support/simulation.ts";

const { SEED: seed = "1", GAMES, KILLS = "3" } = process.env;
const kills = Number(KILLS);

describe("a simulation", () =>
  onEachDatabase(({ newDatabase, postgres }) => {
    const replicas = postgres ? 2 : 1;
    // A game costs twice the CPU time on PostgreSQL.
    const games = Number(GAMES ?? (postgres ? 12 : 24));
    it(`${games} games survive ${kills} kills of ${replicas} replicas, a faulty provider and reorgs (SEED=${seed})`, async () => {
      const onProgress = (counts) => console.log(JSON.stringify({ replicas, ...counts }));
      const counts = await simulate({ seed, games, kills, replicas, database: await newDatabase(), onProgress });
      onProgress(counts);
      expect(counts).to.include({ games, kills });
      for (const mishap of ["reorgs", "evictions", "lostSends", "spikes", "spoiled"])
        expect(counts[mishap], mishap).to.be.above(0);
    });
  }));
