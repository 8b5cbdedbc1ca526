// `npm run simulate` sets GAMES and KILLS for a long run. SEED picks other games and faults.
import { expect } from "chai";
import { onEachDatabase } from "../support/databases.ts";
import { simulate } from "../support/simulation.ts";

const { SEED: seed = "1", GAMES = "12", KILLS = "4" } = process.env;
const [games, kills] = [Number(GAMES), Number(KILLS)];

describe("a simulation", () =>
  onEachDatabase(({ newDatabase, postgres }) => {
    const replicas = postgres ? 3 : 1;
    it(`${games} games survive ${kills} kills of ${replicas} replicas, a faulty provider and reorgs (SEED=${seed})`, async () => {
      const onProgress = (counts) => counts.games % 50 === 0 && console.log(JSON.stringify({ replicas, ...counts }));
      const counts = await simulate({ seed, games, kills, replicas, database: await newDatabase(), onProgress });
      console.log(JSON.stringify(counts));
      expect(counts.kills).to.equal(kills);
    });
  }));
