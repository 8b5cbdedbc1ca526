// A database that is old, copied, shared or full changes no outcome.
import { copyFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "chai";
import { createReferee } from "island-escrow";
import { tempFolder } from "../../test/support/files.ts";
import { afterTest } from "../../test/support/lifetime.ts";
import { until } from "../../test/support/wait.ts";
import { BUY_IN, STARTING_BALANCE } from "../practice/cast.ts";
import { conclusionOf } from "../src/game/stages.ts";
import { startReferee } from "../src/referee.ts";
import { backUp } from "../src/store/backup.ts";
import { openDatabase } from "../src/store/database.ts";
import { ballot } from "./support/paper.ts";
import { freePort } from "./support/ports.ts";
import { startIsland, startWorld } from "./support/world.ts";

const world = await startWorld();
after(world.stop);

const newFile = () => join(tempFolder(), "copy.sqlite");
const hasAllBack = ({ wallet }) => until(async () => (await world.node.balanceOf(wallet)) === STARTING_BALANCE);
const lastChoice = (_, stage, choices) => ballot(stage === "jury" ? choices[0] : choices.at(-1));

/** Each gives a file that holds the database as it is now. Nothing in a snapshot shows that it is a copy. */
const COPIES = {
  "a backup"({ options }, file = newFile()) {
    backUp(options.database, file);
    return file;
  },
  "a plain copy of the live file"({ options }, file = newFile()) {
    new Database(options.database).exec("pragma wal_checkpoint").close();
    copyFileSync(options.database, file);
    return file;
  },
  "a snapshot of the disk"({ options }, file = newFile()) {
    for (const end of ["", "-wal"]) copyFileSync(options.database + end, file + end);
    return file;
  },
};

for (const [what, copy] of Object.entries(COPIES)) {
  describe(`restored from ${what}`, () => {
    it("of round 2, a game that has a result is not played again", async () => {
      const island = await startIsland(world);
      const [ash, elm] = await island.begin("ash", "elm");
      for (let step = 0; step < 4; step++) await island.step();
      await island.lettersSent();
      const database = copy(island);
      await island.playOut([ash, elm], lastChoice);
      const { proposal } = await world.oracle.waitFor(island.gameId, "awaiting_approval");
      await island.lettersSent();
      const [conclusion, letters] = [conclusionOf(island.game()), elm.inbox.length];

      await island.restart({ database });
      expect(await island.status()).to.include({ phase: "over", resultHash: proposal.resultHash });
      expect((await island.status()).news).to.include(conclusion);
      expect((await world.approve(island.gameId)).resultHash).to.equal(proposal.resultHash);
      await elm.gets(/You have won/);
      expect(elm.inbox).to.have.length(letters + 1);
    });

    it("of an earlier turn, a game is called off", async () => {
      const island = await startIsland(world);
      const [ash] = await island.begin("ash");
      const database = copy(island);
      await ash.send(ballot("BOT1"));
      await island.step();
      await until(
        async () => (await world.oracle.game(island.gameId)).announcement.deadline * 1000 === island.game().dueAt,
      );

      await island.restart({ database });
      expect((await ash.gets(/is called off/)).text).to.include("restored from a backup");
      await world.approve(island.gameId);
      await hasAllBack(ash);
    });

    it("from before ELM sat down, ELM is not ejected", async () => {
      const island = await startIsland(world);
      const ash = await (await island.player("ash")).sit();
      const database = copy(island);
      const elm = await (await island.player("elm")).sit();
      await island.closeWindow();

      await island.restart({ database });
      await ash.gets(/is called off/);
      expect((await world.approve(island.gameId)).outcome).to.equal("void");
      for (const player of [ash, elm]) await hasAllBack(player);
    });
  });
}

it("a backup of the open turn calls the game off, since it may lack a ballot that was taken", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  const database = COPIES["a backup"](island);
  await ash.send(ballot("BOT1"));
  await island.restart({ database });
  await ash.gets(/is called off/);
});

it("a crash does not pass for a restore, even after a start that was refused", async () => {
  const island = await startIsland(world);
  await island.begin("ash");
  const database = COPIES["a snapshot of the disk"](island);
  expect(() => openDatabase(database, { ...world.deployment, chainId: 8453 })).to.throw(/belongs to/);
  await island.restart({ database });
  expect(island.game()).to.include({ phase: "playing" });
});

it("a backup of a stopped referee carries its games on, as on a move to another machine", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  await ash.send(ballot("BOT1"));
  await island.stop();
  await island.restart({ database: COPIES["a backup"](island) });
  await until(() => ash.inbox.at(-1).text.includes("ON FILE: BOT1"));
  expect(island.game()).to.include({ phase: "playing" });
});

it("a table that was opened after the copy is cancelled, and another program's game is left alone", async () => {
  const island = await startIsland(world);
  const database = COPIES["a backup"](island);
  const laterId = await island.open();
  const ash = await island.player("ash");
  await ash.deposit(laterId);
  const other = createReferee({ url: world.stack.oracleUrl, ...world.deployment, account: island.options.account });
  await other.open({ gameId: 900n, buyIn: BUY_IN });
  await other.announce({ gameId: 900n, title: "Chess", joinUrl: "https://chess.example" });

  await island.restart({ database });
  await hasAllBack(ash);
  expect((await world.oracle.game(laterId)).cancellation.reason).to.include("restored from a backup");
  expect([island.store.game(900n), (await island.status()).phase]).to.deep.equal([undefined, "filling"]);
});

it("a game stays held until the oracle can say whether it has a result", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  await island.restart({
    oracleUrl: `${island.post.relayUrl.replace(/smtp:(.*):\d+/, "http:$1")}:${await freePort()}`,
  });
  island.clock.skipTo(island.game().dueAt);
  await expect(ash.send(ballot("BOT1"))).to.be.rejectedWith(/451 The referee is starting/);
  expect(await island.status()).to.include({ isHeld: true, pass: 1 });
});

describe("the referee refuses", () => {
  const open = (file, changes) => openDatabase(file, { ...world.deployment, ...changes });

  it("a database that another referee has open, by any name", async () => {
    const island = await startIsland(world);
    const database = newFile();
    symlinkSync(island.options.database, database);
    await expect(startReferee({ ...island.options, database })).to.be.rejectedWith(/Another referee is running/);
  });

  it("a file with none of its tables, which is what `cp` made of a young database", () => {
    const file = newFile();
    new Database(file).exec("pragma journal_mode = WAL").close();
    expect(() => open(file)).to.throw(/has none of the referee's tables.*island-referee backup/);
  });

  it("a backup beside the log of the database that it has replaced", () => {
    const [live, file] = [newFile(), newFile()];
    open(live).close();
    backUp(live, file);
    writeFileSync(`${file}-wal`, "pages");
    expect(() => open(file)).to.throw(/Move it away/);
    rmSync(`${file}-wal`);
    open(file).close();
  });

  it("the database of another escrow", () => {
    const file = newFile();
    open(file).close();
    expect(() => open(file, { chainId: 8453 })).to.throw(/belongs to .* on chain 31337, and not/);
  });
});

describe("a disk that is full for a moment, as a table opens, leaves a table that plays", () => {
  const WRITES = ["insert on games", "insert on game_tables", "update on game_tables", "update on games"];
  for (const write of WRITES) {
    it(`where it fails at the first ${write}`, async () => {
      const island = await startIsland(world);
      await island.restart({
        lobby: {
          ...island.game().terms,
          formats: ["standard"],
          buyIns: { standard: 1_000_000n },
          tables: 1,
          firstId: 1n,
        },
      });
      const disk = new Database(island.options.database);
      afterTest(() => disk.close());
      const gameId = island.store.newest().id + 1n;
      const isNewGame = write.endsWith("tables") ? `new.key like '%:${gameId}'` : `new.id = '${gameId}'`;
      disk.exec(`create trigger full before ${write} when ${isNewGame} begin select raise(abort, 'disk is full'); end`);
      await world.person.void(island.gameId);
      await until(() => island.log.join().includes("disk is full"));
      disk.exec("drop trigger full");

      await until(() => island.store.game(gameId)?.phase === "filling");
      const ash = await island.player("ash");
      await ash.deposit(gameId);
      await ash.sendJoin();
      await ash.reply(await ash.gets(/^PING/), "PONG");
      await ash.gets(/You are seated/);
      await until(() => [island.clock.skipTo(island.clock.now() + 240_000), island.store.game(gameId).turn][1]);
      await ash.gets(/R1P1/);
    });
  }
});
