import { expect } from "chai";
import { concat, id, sha256, Signature } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { connect, createApprover, createReferee, signJoin } from "../../oracle/client/index.ts";
import { openStakes } from "../../oracle/table/index.ts";
import { runMatch } from "../../scripts/examples/match.ts";
import { deploySafe } from "../contracts/support/safe.ts";
import { approver, keyOf, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { embed } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, sign } from "../support/messages.ts";
import { on, rpcError, startProxy } from "../support/proxy.ts";
import { until } from "../support/wait.ts";

const accountOf = (wallet) => privateKeyToAccount(wallet.privateKey);
const chain = await startChain();
const oracle = await embed(chain, { operator: accountOf(operator) });
after(() => oracle.stop().then(chain.stop));

const rpc = await connect({ rpcUrls: [chain.url] });
const deployment = { url: oracle.url, chainId: chain.chainId, escrow: chain.address };
const refereeOn = (rpc) => createReferee({ ...deployment, account: accountOf(referee), chain: rpc });
const judge = refereeOn(rpc);

describe("the Join proof", () => {
  const join = { gameId: 7n, handle: "ash@example.com" };

  it("fits one wallet, handle, game and escrow", async () => {
    const signature = await signJoin(deployment, accountOf(players[0]), join);
    expect(signature).to.equal(await sign(players[0], chain.domain, "Join", join));
    const claim = { ...join, wallet: players[0].address.toLowerCase(), signature };
    const elsewhere = await signJoin({ ...deployment, escrow: chain.token }, accountOf(players[0]), join);

    for (const { checkJoin } of [judge, refereeOn(undefined)]) {
      expect((await checkJoin(claim)).ok).to.equal(true);
      expect((await checkJoin({ ...claim, signature: Signature.from(signature).compactSerialized })).ok).to.equal(true);
      for (const [change, detail] of [
        [{ handle: "thorn@example.com" }, /did not sign/],
        [{ gameId: 8n }, /did not sign/],
        [{ wallet: players[1].address }, /did not sign/],
        [{ signature: elsewhere }, /did not sign/],
        [{ signature: "0x" }, /did not sign/],
        [{ signature: "trust me" }, /The signature must be/],
        [{ signature: undefined }, /The signature is missing/],
        [{ wallet: "0x123" }, /The wallet must be an address/],
      ]) {
        const verdict = await checkJoin({ ...claim, ...change });
        expect(verdict.ok).to.equal(false);
        expect(verdict.detail).to.match(detail);
      }
    }
    await expect(signJoin(deployment, accountOf(players[0]), { ...join, handle: "" })).to.be.rejectedWith(
      /must not be empty/,
    );
  });

  it("takes a Safe's signature, and gives no verdict on it while the chain is away", async () => {
    const safe = await deploySafe(chain.admin);
    const digest = digestOf(chain.domain, "Join", join);
    const claim = { ...join, wallet: safe.address, signature: await safe.sign(digest) };
    expect((await judge.checkJoin(claim)).ok).to.equal(true);
    const oneOwner = await safe.sign(digest, safe.owners.slice(0, 1));
    expect((await judge.checkJoin({ ...claim, signature: concat([oneOwner, oneOwner]) })).ok).to.equal(false);
    expect((await refereeOn(undefined).checkJoin(claim)).detail).to.match(/cannot check a smart wallet/);

    const proxy = await startProxy(chain.url);
    afterTest(proxy.stop);
    proxy.faults = [on("eth_call", () => rpcError(-32000, "overloaded", 503))];
    await expect(refereeOn(await connect({ rpcUrls: [proxy.url] })).checkJoin(claim)).to.be.rejectedWith(/overloaded/);
  });
});

describe("another game", () => {
  const proofOf = async (wallet, gameId, handle) => ({
    handle,
    wallet: wallet.address,
    signature: await sign(wallet, chain.domain, "Join", { gameId, handle }),
  });

  /** Here `admit` resolves with what the player is told. */
  async function openMatch(matchId) {
    const news = [];
    const tell = (handle, text) => news.push({ handle, text });
    const options = { referee: judge, buyIn: USDC, database: ":memory:", depositMs: 0 };
    const stakes = await openStakes({ ...options, matchId, tell });
    afterTest(stakes.table.stop);
    async function admit(entrant) {
      await stakes.admit(entrant);
      const { handle, text } = await until(() => news.shift());
      expect(handle).to.equal(entrant.handle);
      return text;
    }
    return { ...stakes, admit, gameId: stakes.table.gameId };
  }

  async function enter(stakes, wallet, handle) {
    await chain.deposit(wallet, stakes.gameId);
    return stakes.admit(await proofOf(wallet, stakes.gameId, handle));
  }

  async function approve(gameId, acknowledged) {
    const pins = { ...deployment, referees: [referee.address], client: rpc.client };
    const person = createApprover({ ...pins, account: accountOf(approver) });
    await person.approve(await person.review(gameId), acknowledged);
  }

  async function balancesReach(wallets, expected) {
    let balances;
    await until(
      async () => String((balances = await Promise.all(wallets.map(chain.balanceOf)))) === String(expected),
      () => `${expected}, and not ${balances}`,
    );
  }

  it("seats twelve, refunds the thirteenth, and pays the winners equally", async () => {
    const wallets = Array.from({ length: 13 }, (_, i) => keyOf(`match player ${i}`));
    await chain.fund(...wallets);
    const stakes = await openMatch("match-2041");
    const { gameId } = stakes;
    expect(gameId).to.equal(BigInt(id("match-2041")));

    for (const [i, wallet] of wallets.slice(0, 11).entries())
      expect(await enter(stakes, wallet, `p${i}`)).to.equal(`You have a seat, as p${i}.`);
    for (const wallet of wallets.slice(11)) await chain.deposit(wallet, gameId);
    const unpaid = await proofOf(stranger, gameId, "thief");
    for (const [entrant, detail] of [
      [{ ...unpaid, wallet: wallets[11].address }, /did not sign/],
      [unpaid, /no deposit/],
      [await proofOf(wallets[0], gameId, "again"), /has a place at this table already/],
      [await proofOf(wallets[11], gameId, "p11"), /You have a seat/],
      [await proofOf(wallets[12], gameId, "late"), /table is full/],
    ])
      expect(await stakes.admit(entrant)).to.match(detail);

    expect(await stakes.start()).to.have.length(12);
    const resultHash = await stakes.finish(["p0", "p1", "p2"], Buffer.from("the replay"));
    const { proposal } = await judge.game(gameId);
    expect(proposal.resultHash).to.equal(resultHash);
    expect(proposal.warnings.map(({ code }) => code)).to.deep.equal(["not_recounted"]);
    await approve(gameId, ["not_recounted"]);
    await balancesReach(wallets, [...Array(3).fill(1_002_600_000n), ...Array(9).fill(999n * USDC), 1000n * USDC]);
  });

  it("is run from its name to its result by the example", async () => {
    const [matchId, replay] = ["the example", Buffer.from("1. e4")];
    const gameId = BigInt(id(matchId));
    const told = [];
    const match = { referee: judge, buyIn: USDC, database: ":memory:", matchId, tell: (handle) => told.push(handle) };
    const resultHash = await runMatch(match, {
      async *entrants() {
        for (const [i, wallet] of players.slice(4, 6).entries()) {
          await chain.deposit(wallet, gameId);
          yield proofOf(wallet, gameId, `p${i}`);
        }
        await until(() => told.length === 2);
      },
      play: async (names) => ({ winners: [names[1]], replay }),
    });
    const { proposal } = await judge.game(gameId);
    const { rules, winners, transcriptHash } = proposal.result.message;
    expect([proposal.resultHash, rules, winners]).to.deep.equal([resultHash, "example-match-v1", ["p1"]]);
    expect(transcriptHash).to.equal(sha256(replay));
  });

  it("refunds an abandoned match in full, before or after its start", async () => {
    const wallets = players.slice(0, 2);
    for (const started of [false, true]) {
      const stakes = await openMatch(`abandoned, started: ${started}`);
      for (const [i, wallet] of wallets.entries()) await enter(stakes, wallet, `p${i}`);
      if (started) await stakes.start();
      await stakes.abandon();
      const { proposal } = await judge.waitFor(stakes.gameId, ["awaiting_approval", "cancelled"]);
      expect(proposal?.outcome).to.equal(started ? "void" : undefined);
      if (started) await approve(stakes.gameId, ["not_recounted", "no_transcript"]);
      await balancesReach(wallets, [1000n * USDC, 1000n * USDC]);
    }
  });
});
