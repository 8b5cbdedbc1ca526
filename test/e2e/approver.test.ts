import { expect } from "chai";
import { Contract, TypedDataEncoder, ZeroHash } from "ethers";
import { deploySafe } from "../contracts/support/safe.ts";
import { approver, operator, otherReferee, referee, startChain, stranger } from "../support/chain.ts";
import { cli, inTerminal } from "../support/cli.ts";
import { liesOf, startLiar } from "../support/liar.ts";
import { afterTest } from "../support/lifetime.ts";
import { sign, typesOf } from "../support/messages.ts";
import { chainSettings, serve } from "../support/oracle.ts";

const chain = await startChain();
const oracle = await serve(chain);
after(() => oracle.stop().then(chain.stop));

const env = { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url };
const statusOnChain = async (gameId) => (await chain.escrow.getGame(gameId)).status;
const signPrinted = (key, { domain, types, primaryType, message }) =>
  key.signTypedData(domain, { [primaryType]: types[primaryType] }, message);

const { gameId, resultHash } = await oracle.proposedGame(undefined, { transcriptHash: ZeroHash });
const other = await oracle.game((await oracle.proposedGame()).gameId);

describe("approve, against an oracle that lies", () => {
  async function approveThrough(lie, settings = {}, confirm = resultHash) {
    const liar = Object.assign(await startLiar(oracle.url), { lie: (game) => lie(game, liar) });
    afterTest(liar.stop);
    const ran = await cli(["approve", gameId, "--confirm", confirm, "--acknowledge", "no_transcript"], {
      env: { ...env, ISLAND_ORACLE_URL: liar.url, ISLAND_APPROVER_KEY: approver.privateKey, ...settings },
    });
    return { ...ran, posts: liar.posts };
  }

  for (const [name, [refusal, lie]] of Object.entries(liesOf(chain, other))) {
    it(`refuses ${name}`, async () => {
      const { code, stdout, stderr, posts } = await approveThrough(lie);
      expect(stderr).to.match(refusal);
      expect({ code, stdout, posts }).to.deep.equal({ code: 1, stdout: "", posts: [] });
    });
  }

  it("refuses another game's referee where that is the only one pinned", async () => {
    const [refusal, lie] = liesOf(chain, other)["a Result by another game's referee"];
    const { stderr, posts } = await approveThrough(lie, { ISLAND_REFEREES: otherReferee.address });
    expect(stderr).to.match(refusal);
    expect(posts).to.deep.equal([]);
  });

  it("signs a true proposal, and does not believe a settlement that the chain lacks", async () => {
    const { code, stderr, posts } = await approveThrough(
      (game, liar) => liar.posts.length && (game.status = "settled"),
    );
    expect(stderr).to.match(/is settled, but your own connection to the chain shows it locked/);
    expect({ code, posts }).to.deep.equal({ code: 1, posts: [`/v1/games/${gameId}/approval`] });
  });

  it("does not take a settlement on an earlier Result for the one that it approved", async () => {
    const { gameId, result, settlement } = await oracle.proposedGame();
    const { winners, resultHash: earlier } = settlement;
    const kept = await sign(approver, chain.domain, "Settlement", settlement);
    const revised = await oracle.accept(referee, "Result", { ...result, revision: 2 });
    const liar = await startLiar(oracle.url);
    afterTest(liar.stop);
    let hash;
    liar.lie = async (game) => {
      if (liar.posts.length === 0) return;
      hash ??= await chain.send(operator, chain.escrow, "settle", gameId, winners, earlier, kept);
      const transactions = [...revised.transactions, { kind: "settle", hash, finality: "latest", blockNumber: "1" }];
      Object.assign(game, revised, { status: "settled", transactions });
    };
    const { code, stderr } = await cli(
      ["approve", gameId, "--confirm", revised.proposal.resultHash, "--acknowledge", "revised"],
      { env: { ...env, ISLAND_ORACLE_URL: liar.url, ISLAND_APPROVER_KEY: approver.privateKey } },
    );
    expect(stderr).to.match(new RegExp(`was settled on the result ${earlier}`));
    expect(code).to.equal(1);
  });
});

describe("void, against an oracle that lies", () => {
  it("takes the chain from its own RPC, and does not believe a cancel that the chain lacks", async () => {
    const { gameId } = await oracle.lockedGame();
    const liar = await startLiar(oracle.url);
    afterTest(liar.stop);
    const asked = [];
    liar.lie = (answer) => asked.push(answer) && (answer.status = "cancelled");
    const { code, stderr } = await cli(["void", gameId, "--yes"], {
      env: { ...env, ISLAND_NETWORK: "", ISLAND_ORACLE_URL: liar.url, ISLAND_APPROVER_KEY: approver.privateKey },
    });
    expect(stderr).to.match(/is cancelled, but your own connection to the chain shows it locked/);
    expect(code).to.equal(1);
    expect(asked.some((answer) => "chainId" in answer)).to.not.be.ok;
  });
});

describe("a hardware wallet", () => {
  it("is shown the typed data and its hashes, and only its own signature is sent", async () => {
    const { gameId, resultHash, settlement } = await oracle.proposedGame();
    const args = ["approve", gameId, "--confirm", resultHash];
    const wrong = await cli([...args, "--signature", await sign(stranger, chain.domain, "Settlement", settlement)], {
      env,
    });
    expect(wrong.stderr).to.match(
      new RegExp(`recovers to ${stranger.address}, not to the approver .* Nothing was sent`),
    );
    expect(wrong.code).to.equal(1);

    const running = inTerminal([...args, "--external"], { env });
    const [typedData] = await running.printed(/\{"domain".*\}(?=\r?\n)/);
    await running.printed(new RegExp(`Domain hash +${TypedDataEncoder.hashDomain(chain.domain)}`));
    await running.printed(new RegExp(`Message hash +${TypedDataEncoder.from(typesOf("Settlement")).hash(settlement)}`));
    await running.printed(
      new RegExp(`Final hash +${TypedDataEncoder.hash(chain.domain, typesOf("Settlement"), settlement)}`),
    );
    await running.answer(/Paste the signature/, `${await signPrinted(approver, JSON.parse(typedData))}\r`);
    expect((await running.done).code, running.stdout).to.equal(0);
    expect(await statusOnChain(gameId)).to.equal(3n);
  });

  it("can reject and void", async () => {
    const { gameId } = await oracle.proposedGame();
    for (const [args, status] of [
      [["reject", gameId, "--reason", "Count again"], "rejected"],
      [["void", gameId, "--yes"], "cancelled"],
    ]) {
      const { typedData } = JSON.parse((await cli([...args, "--external", "--json"], { env })).stdout);
      expect((await oracle.game(gameId)).status).to.not.equal(status);
      const sent = await cli([...args, "--json", "--signature", await signPrinted(approver, typedData)], { env });
      expect(JSON.parse(sent.stdout).status).to.equal(status);
    }
  });
});

describe("a Safe", () => {
  it("has its owners shown what they really sign, and takes their signatures in any order", async () => {
    const safe = await deploySafe(chain.admin);
    const rotation = { operator: operator.address, approver: safe.address, nonce: 0n, deadline: 2n ** 40n };
    const signatures = await Promise.all(
      [operator, approver].map((key) => sign(key, chain.domain, "Rotation", rotation)),
    );
    await chain.send(
      chain.admin,
      chain.escrow,
      "rotate",
      operator.address,
      safe.address,
      rotation.deadline,
      ...signatures,
    );
    const { gameId, resultHash } = await oracle.proposedGame();
    const args = ["approve", gameId, "--confirm", resultHash];

    const request = JSON.parse((await cli([...args, "--external", "--json"], { env })).stdout);
    const handler = new Contract(
      safe.address,
      ["function getMessageHash(bytes) view returns (bytes32)"],
      chain.provider,
    );
    expect(request.safe.finalHash).to.equal(await handler.getMessageHash(request.finalHash));
    const [first, , third] = await Promise.all(safe.owners.map((owner) => signPrinted(owner, request.safe.typedData)));

    const [alone, mixed] = await Promise.all([
      cli([...args, "--signature", first], { env }),
      cli([...args, "--signature", first, "--signature", await signPrinted(stranger, request.safe.typedData)], { env }),
    ]);
    expect(alone.stderr).to.match(/does not accept this signature: 2 of its owners must sign/);
    expect(mixed.stderr).to.match(/Signature 2 is not that of an owner/);

    const both = await cli([...args, "--signature", third, "--signature", first], { env });
    expect(both.code, both.stderr).to.equal(0);
    expect(await statusOnChain(gameId)).to.equal(3n);
  });
});
