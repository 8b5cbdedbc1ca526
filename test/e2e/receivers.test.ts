// Webhooks to several places.
import { randomBytes } from "node:crypto";
import { expect } from "chai";
import { Webhook } from "standardwebhooks";
import { parseReceivers } from "../../oracle/settings/webhooks.ts";
import { createStore } from "../../oracle/store/store.ts";
import { countPendingDeliveries } from "../../oracle/store/watch.ts";
import { otherReferee, players, referee, startChain } from "../support/chain.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embedWithKey } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { serve } from "../support/oracle.ts";
import { SECRET, startReceiver, TOKEN } from "../support/receiver.ts";
import { until } from "../support/wait.ts";

const chain = await startChain();
after(chain.stop);

const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;
const WHOLE_GAME = ["opening", "open", "locking", "locked", "awaiting_approval", "settling", "settled"].map(
  (status) => `game.${status}`,
);

function storeOf(database) {
  const store = createStore(database);
  afterTest(store.close);
  return store;
}
const hasLooked = (store) => until(() => store.read((db) => db.selectFrom("bookmark").selectAll().executeTakeFirst()));

onEachDatabase(({ newDatabase }) => {
  it("each receiver gets what it asks for, under its own secret, and one that is down holds up no other", async () => {
    const [main, books, theirs, down] = await Promise.all(Array.from({ length: 4 }, startReceiver));
    down.answer = 500;
    const receivers = [
      { name: "books", url: books.url, secret: newSecret(), events: ["game.settled", "alert.*"] },
      { name: "theirs", url: theirs.url, secret: newSecret(), referees: [otherReferee.address.toLowerCase()] },
      { name: "down", url: down.url, secret: newSecret(), referees: [referee.address], events: ["game.*"] },
    ];
    const database = await newDatabase();
    const settings = { ISLAND_WEBHOOK_URL: main.url, ISLAND_WEBHOOK_SECRET: SECRET, ISLAND_DATABASE: database };
    const oracle = await serve(chain, { ...settings, ISLAND_WEBHOOKS: JSON.stringify(receivers) });
    await hasLooked(storeOf(database));
    const { gameId } = await oracle.settledGame(players.slice(0, 2));
    const other = await oracle.openGame([], { by: otherReferee });
    await Promise.all([main.got(gameId, "game.settled"), books.got(gameId, "game.settled")]);
    await theirs.got(other.gameId, "game.open");

    expect(main.types(gameId)).to.deep.equal(WHOLE_GAME);
    expect(books.taken().map(({ type }) => type)).to.deep.equal(["game.settled"]);
    expect([theirs.types(gameId), theirs.types(other.gameId)]).to.deep.equal([[], WHOLE_GAME.slice(0, 2)]);
    const [{ raw, headers }] = books.tries;
    expect(new Webhook(receivers[0].secret).verify(raw, headers).type).to.equal("game.settled");
    expect(() => new Webhook(SECRET).verify(raw, headers)).to.throw(/signature/);

    // Under the same name, a new address gets what the old one never took.
    await oracle.stop();
    const { stdout } = oracle.running;
    expect(stdout).to.match(/"receiver":"down".*a webhook failed/);
    for (const secret of [TOKEN, ...receivers.map(({ secret }) => secret)]) expect(stdout).to.not.include(secret);
    const moved = await startReceiver();
    await storeOf(database).write((db) =>
      db.updateTable("deliveries").set({ dueAt: 0 }).where("dueAt", ">", 0).execute(),
    );
    const again = await embedWithKey(chain, { database, webhooks: [{ ...receivers[2], url: moved.url }] });
    afterTest(again.stop);
    await moved.got(gameId, "game.settled");
    expect(moved.types(gameId)).to.deep.equal(WHOLE_GAME);
    await again.accept(otherReferee, "Cancel", { gameId: other.gameId, reason: "" });
    await again.reach(other.gameId, "cancelled");
  });
});

it("what waits for a receiver that is no longer set is given up after three days", async () => {
  const [gone, kept] = [await startReceiver(), await startReceiver()];
  gone.answer = 500;
  const first = await embedWithKey(chain, { webhooks: [{ ...gone, name: "gone" }] });
  const store = storeOf(first.settings.database);
  await hasLooked(store);
  await first.openGame([]);
  await until(async () => (await store.read(countPendingDeliveries)) === 2);
  await first.stop();

  const old = { createdAt: Date.now() - 4 * 86_400_000 };
  await store.write((db) => db.updateTable("deliveries").set(old).where("code", "=", "opening").execute());
  const second = await embedWithKey(chain, { ...first.settings, webhooks: [{ ...kept, name: "kept" }] });
  afterTest(second.stop);
  await until(async () => (await store.read(countPendingDeliveries)) === 1);
  expect(kept.tries).to.deep.equal([]);
});

it("a list that is wrong is refused by its place, and shows no URL or secret", () => {
  const sound = { name: "books", url: `https://example.com/${TOKEN}`, secret: SECRET };
  const chat = { name: "chat", url: "https://hooks.slack.com/services/T/B/X" };
  expect(parseReceivers(JSON.stringify([sound, chat]))).to.deep.equal([sound, chat]);

  for (const [given, words] of [
    [[sound, { ...chat, name: "books" }], /needs a name of its own/],
    [[chat, { ...sound, secret: undefined }], /^Its entry \[1\]\.secret is missing/],
    [[{ ...sound, secret: SECRET.slice(0, 20) }], /secret must be whsec_/],
    [[{ ...sound, url: `ftp://${TOKEN}` }], /url must be a URL/],
    [[{ ...sound, name: "" }], /name must be 1 to 32/],
    [[{ ...sound, events: ["game.setled"] }], /events\[0\] must be game\.<status>/],
    [[{ ...sound, events: [] }], /must not be empty/],
    [[{ ...sound, [SECRET]: true }], /with only name, url/],
    [sound, /must be a list/],
    [sound.url, /not valid JSON/],
  ]) {
    const text = typeof given === "string" ? given : JSON.stringify(given);
    const { message } = expect(() => parseReceivers(text)).to.throw(RangeError, words)._obj;
    for (const secret of [TOKEN, SECRET.slice(6, 20)]) expect(message).to.not.include(secret);
  }
});
