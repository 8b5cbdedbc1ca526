// The main job on real parts: `island-referee serve`, with Postfix as its relay and dnsmasq as its resolver.
import { expect } from "chai";
import { seeded } from "../../test/support/faults.ts";
import { afterTest } from "../../test/support/lifetime.ts";
import { RUNS } from "../../test/support/model/properties.ts";
import { until } from "../../test/support/wait.ts";
import { openPostOffice, PLAYERS_DOMAIN } from "../practice/post-office.ts";
import { HOUR_MS, MINUTE_MS } from "../src/game/time.ts";
import { newMatch } from "./support/match.ts";
import { freePort } from "./support/ports.ts";
import { serveReferee } from "./support/served.ts";
import { needsPostfix, startPostfix, startResolver } from "./support/servers.ts";
import { startWorld } from "./support/world.ts";

const world = await startWorld();
after(world.stop);

needsPostfix.it(
  "a game goes through a DNS outage, a used-up quota and a SIGKILL, and pays the right winner",
  async () => {
    const [post, smtpPort] = [await openPostOffice(), await freePort()];
    afterTest(post.close);
    const postfix = await startPostfix({ [PLAYERS_DOMAIN]: new URL(post.relayUrl).port, "island.test": smtpPort });
    const resolver = await startResolver(post.zone);
    const referee = await serveReferee(world, { relayUrl: postfix.relayUrl, dkim: post.dkim, resolver, smtpPort });
    const isQuiet = () => postfix.queue().every(({ queue_name: queue }) => queue === "deferred");
    const match = await newMatch({ world, post, referee, random: seeded(RUNS.seed), submit: postfix.submit, isQuiet });

    async function pass(ms) {
      const endAt = referee.now() + ms;
      await match.playUntil(() => referee.now() >= endAt);
    }
    /** It begins as a round does, with its turn's letters on their way. Postfix tries again 20 minutes after its end. */
    async function suffer(round, begin, lengthMs, end) {
      await match.playUntil((status) => status?.round === round);
      await begin();
      match.isBlocked = true;
      await pass(lengthMs);
      await end();
      match.isBlocked = false;
      await pass(20 * MINUTE_MS);
      const kept = postfix.queue().length;
      postfix.flush();
      return kept;
    }

    await match.join();
    const keptThroughDns = await suffer("1", resolver.down, 2 * HOUR_MS, resolver.up);
    await suffer("2", () => postfix.setQuota("550 5.4.5 Daily user sending limit exceeded"), HOUR_MS, postfix.setQuota);
    /** One player has the turn by then, and votes again while nobody listens. */
    async function kill() {
      const player = await until(() => match.players.find(({ ballots }) => ballots.has("3 1")));
      await referee.kill();
      await player.moveAgain();
    }
    const keptThroughKill = await suffer("3", kill, 30 * MINUTE_MS, referee.start);

    expect(await match.finish()).to.equal(true);
    expect([keptThroughDns, keptThroughKill], "ballots that waited in Postfix").to.not.include(0);
    for (const cause of ["DNS did not answer", "the relay takes no mail", "was not running"])
      expect(referee.log()).to.include(cause);
    expect(referee.log()).to.include('"status":550').and.not.include(`@${PLAYERS_DOMAIN}`);
  },
);
