// One game between scripted players and a served referee, and the check that its outcome is fair.
import { expect } from "chai";
import { checkVoteReceipt, createPlayer, signVote } from "island-escrow";
import PostalMime from "postal-mime";
import { pick } from "../../../test/support/faults.ts";
import { sleep, until } from "../../../test/support/wait.ts";
import { BUY_IN, NAMES, STARTING_BALANCE } from "../../practice/cast.ts";
import { PLAYERS_DOMAIN, REFEREE_ADDRESS } from "../../practice/post-office.ts";
import { MINUTE_MS } from "../../src/game/time.ts";
import { ballot, signedBallot } from "./paper.ts";

/** Under the five minutes after which a letter that waits is an outage. */
const LONGEST_SKIP_MS = 4 * MINUTE_MS;

/**
 * `submit` hands a mail to the players' server, which keeps it until the referee has it. `isQuiet` says that no mail is
 * on its way. A player answers each turn once, however often it is sent, and may then think again before its deadline.
 */
export async function newMatch({ world, post, referee, random, submit, isQuiet }) {
  const { gameId } = referee;
  const agenda = [];
  const errors = [];
  let [busy, sent] = [0, 0];
  const match = {
    players: [],
    /** Runs `act` at that true time. */
    at: (moment, act) => void agenda.push({ moment, act }),
    letters: () => match.players.flatMap(({ inbox }) => inbox),
    /** While it is set, the referee's letters are not expected to leave. */
    isBlocked: false,
  };

  async function newPlayer(localPart, signs) {
    const [address, wallet] = [`${localPart}@${PLAYERS_DOMAIN}`, await world.newWallet()];
    const player = { address, wallet, name: localPart.toUpperCase(), inbox: [], ballots: new Map(), isBroken: false };
    let number = 0;
    function send(text, more) {
      const marks = { messageId: `<${++sent}@${PLAYERS_DOMAIN}>`, date: new Date(referee.now()) };
      return submit({ from: address, to: REFEREE_ADDRESS, text, ...marks, ...more }, player);
    }

    async function move(letter, round, turn, candidates) {
      const vote = { gameId, round, choice: pick(random, candidates), number: ++number };
      const signature = signs && (await signVote(world.deployment, wallet, vote));
      player.ballots.set(turn, vote.choice);
      const text = signs ? signedBallot(vote.choice, vote.number, signature) : ballot(vote.choice);
      await send(text, { subject: `Re: ${letter.subject}` });
    }

    async function hear(letter) {
      const fact = (label) => new RegExp(`^${label}: (.*)`, "m").exec(letter.text)?.[1];
      if (/^PING$/m.test(letter.text)) return send("PONG");
      const turn = `${fact("ROUND")} ${fact("PASS")?.[0] ?? 1}`;
      if (!fact("ROUND") || player.ballots.has(turn)) return;
      const moveNow = () => move(letter, fact("ROUND"), turn, fact("CANDIDATES").split(", "));
      player.moveAgain = moveNow;
      const secondThoughtAt = Math.min(Date.parse(fact("DEADLINE")) - 2 * MINUTE_MS, referee.now() + 13 * MINUTE_MS);
      if (random() < 0.5 && secondThoughtAt > referee.now() + MINUTE_MS) match.at(secondThoughtAt, moveNow);
      await moveNow();
    }

    post.mailboxes.set(address, async (raw) => {
      busy += 1;
      const letter = await PostalMime.parse(raw);
      player.inbox.push(letter);
      hear(letter)
        .catch((error) => errors.push(error))
        .finally(() => (busy -= 1));
    });
    const client = createPlayer({ ...world.stack, account: wallet });
    await client.deposit({ gameId, maxBuyIn: BUY_IN });
    const proof = await client.signJoin({ gameId, handle: address });
    return Object.assign(player, { join: () => send(`JOIN\nWALLET: ${wallet.address}\nPROOF: ${proof}`) });
  }

  /** Lets time pass up to the next thing that happens, unless something is happening now. */
  async function tick() {
    await sleep(40);
    agenda.sort((a, b) => a.moment - b.moment);
    while (agenda[0]?.moment <= referee.now()) await agenda.shift().act();
    const status = referee.isUp ? await referee.status() : undefined;
    const isWriting = referee.isUp && !match.isBlocked && referee.isWriting();
    if (isWriting || busy > 0 || !(await isQuiet())) return status;

    // At a deadline the referee is closing the turn, which takes minutes only where its letter to itself is lost.
    const secondsLeft = status?.countdown?.secondsLeft ?? Infinity;
    const toDeadlineMs = secondsLeft === 0 && match.isBlocked ? MINUTE_MS : secondsLeft * 1000;
    const toNextActMs = Math.min(...agenda.map(({ moment }) => moment - referee.now()));
    referee.pass(Math.min(toDeadlineMs, toNextActMs, LONGEST_SKIP_MS));
    return status;
  }

  for (const [i, name] of NAMES.entries()) match.players.push(await newPlayer(name, i % 2 === 0));
  match.join = () => Promise.all(match.players.map(({ join }) => join()));

  match.playUntil = async (isMet) => {
    const giveUpAt = Date.now() + 240_000;
    for (let status; !isMet(status); status = await tick())
      if (Date.now() > giveUpAt) throw new Error(`The game is stuck at ${JSON.stringify(status)}:\n${referee.log()}`);
  };

  /** Plays to the end, has the result approved, and gives whether the house took a fee. */
  match.finish = async () => {
    await match.playUntil((status) => status?.phase === "over" && !match.isBlocked);
    await world.approve(gameId);
    const { payouts, proposal, status } = await world.oracle.waitFor(gameId, ["settled", "cancelled"]);
    expect([errors, proposal.revision]).to.deep.equal([[], 1]);
    if (status === "cancelled") {
      for (const { wallet } of match.players)
        await until(async () => (await world.node.balanceOf(wallet)) === STARTING_BALANCE);
      return false;
    }

    const { stages, winners } = await referee.get(`/games/${gameId}/transcript.json`);
    for (const player of match.players.filter(({ isBroken }) => !isBroken))
      await expectCounted(player, stages, proposal);
    expect(payouts.filter(({ kind }) => kind === "prize").map(({ name }) => name)).to.have.members(winners);
    for (const { name, wallet } of match.players) {
      const prize = winners.includes(name) ? 5_400_000n / BigInt(winners.length) : 0n;
      expect(await world.node.balanceOf(wallet)).to.equal(STARTING_BALANCE - BUY_IN + prize);
    }
    return true;
  };

  /** The player was sent every turn that was theirs, and the last ballot that they sent in each is the last on file. */
  async function expectCounted({ name, ballots, inbox }, stages, { result }) {
    for (const { stage, ballots: filed, summary } of stages) {
      const isVoter = stage === "jury" || new RegExp(`\\b${name} \\d`).test(summary);
      for (const pass of isVoter ? (/\d/.test(stage) ? [1, 2, 3] : [1]) : []) {
        const last = filed.findLast((one) => one.voter === name && one.pass === pass);
        expect(last?.target, `${name} in ${stage}.${pass}`).to.equal(
          ballots.get(`${stage} ${pass}`) ?? "a turn's mail",
        );
      }
    }
    for (const { content } of inbox.flatMap(({ attachments }) => attachments)) {
      const { outcome, detail } = await checkVoteReceipt(world.deployment, JSON.parse(Buffer.from(content)), result);
      expect(outcome, detail).to.not.equal("contradicted");
    }
  }
  return match;
}
