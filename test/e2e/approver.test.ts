import { expect } from "chai";
import { Contract, TypedDataEncoder, ZeroHash } from "ethers";
import { createClient, custom, http } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { verifyReceipt } from "../../oracle/audit/index.ts";
import { confirmEnd, confirmPayout } from "../../oracle/client/approver/review.ts";
import { connect, createApprover } from "../../oracle/client/index.ts";
import { deploySafe } from "../contracts/support/safe.ts";
import { approver, operator, otherReferee, referee, startChain, stranger } from "../support/chain.ts";
import { cli, inTerminal } from "../support/cli.ts";
import { embedWithKey } from "../support/embedded.ts";
import { liesOf, startLiar } from "../support/liar.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, sign, typesOf } from "../support/messages.ts";
import { chainSettings } from "../support/oracle.ts";
import { until } from "../support/wait.ts";

const chain = await startChain();
const oracle = await embedWithKey(chain);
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

const pins = { chainId: chain.chainId, escrow: chain.address, referees: [referee.address] };

/** The library's approver. `signed` holds all that its key was asked to sign. */
function approverAt(url, whileSigning = async () => {}) {
  const signed = [];
  const key = privateKeyToAccount(approver.privateKey);
  async function signTypedData(typedData) {
    signed.push(typedData);
    await whileSigning();
    return key.signTypedData(typedData);
  }
  const account = { signTypedData };
  return { ...createApprover({ ...pins, url, account, client: createClient({ transport: http(chain.url) }) }), signed };
}

/** A game whose result was revised, with the document of each revision, and an oracle that can show either. */
async function revisedGame() {
  const { gameId, result } = await oracle.proposedGame();
  const first = await oracle.game(gameId);
  const second = await oracle.accept(referee, "Result", { ...result, revision: 2 });
  const liar = await startLiar(oracle.url);
  afterTest(liar.stop);
  return { gameId, result, first, second, liar, show: (shown) => (liar.lie = (game) => Object.assign(game, shown)) };
}

describe("a revised result", () => {
  const WENT_BACK = /The oracle showed revision 2 of the result, and now shows another with revision 1/;
  const REPLACED = /The referee has replaced revision 1 of the result with revision 2. Nothing was signed/;

  it("is not taken back in the library, which goes on reviewing it and other games", async () => {
    const { gameId, first, second, liar, show } = await revisedGame();
    const person = approverAt(liar.url);
    await person.review(gameId);
    show(first);
    await expect(person.review(gameId)).to.be.rejectedLike({ name: "ProposalMismatch", message: WENT_BACK });
    await expect(person.review(gameId), "asked again").to.be.rejectedWith(WENT_BACK);
    show({});
    expect((await person.review(gameId)).resultHash).to.equal(second.proposal.resultHash);
    expect((await person.review(BigInt(other.gameId))).result.revision).to.equal(1);
  });

  it("is not swapped for another of the same revision", async () => {
    const { gameId, second, liar, show } = await revisedGame();
    const person = approverAt(liar.url);
    await person.review(gameId);
    const { proposal } = second;
    const { message } = proposal.result;
    message.transcriptUri = "https://island.example/other";
    proposal.result.signature = await sign(referee, chain.domain, "Result", message);
    proposal.resultHash = proposal.typedData.message.resultHash = digestOf(chain.domain, "Result", message);
    show(second);
    await expect(person.review(gameId)).to.be.rejectedWith(/showed revision 2 .* another with revision 2/);
  });

  it("keeps the library from signing the one that it replaced, and can itself be approved", async () => {
    const { gameId, result } = await oracle.proposedGame();
    const person = approverAt(oracle.url);
    const earlier = await person.review(gameId);
    await oracle.accept(referee, "Result", { ...result, revision: 2 });
    const later = await person.review(gameId);
    await expect(person.approve(earlier)).to.be.rejectedLike({ code: "stale_approval", message: REPLACED });
    expect(person.signed).to.deep.equal([]);
    await person.approve(later, ["revised"]);
    await person.waitFor(gameId, "settled");
  });

  it("may overtake an honest answer from before it", async () => {
    const { gameId, first, liar, show } = await revisedGame();
    const person = approverAt(liar.url);
    let answer;
    liar.lie = (game) => new Promise((resolve) => (answer = () => resolve(Object.assign(game, first))));
    const slow = person.review(gameId);
    await until(() => answer, "the first request");
    show({});
    await person.review(gameId);
    answer();
    const overtaken = await slow;
    expect(overtaken.result.revision).to.equal(1);
    await expect(person.approve(overtaken)).to.be.rejectedWith(REPLACED);
  });

  it("stops the command line where the oracle changes the result while the approver decides", async () => {
    const { gameId, first, second, liar } = await revisedGame();
    for (const [reviewed, later, refusal] of [
      [second, first, WENT_BACK],
      [first, second, REPLACED],
    ]) {
      const answers = [reviewed];
      liar.lie = (game) => Object.assign(game, answers.pop() ?? later);
      const { code, stderr } = await cli(
        ["approve", gameId, "--confirm", reviewed.proposal.resultHash, "--acknowledge", "revised"],
        { env: { ...env, ISLAND_ORACLE_URL: liar.url, ISLAND_APPROVER_KEY: approver.privateKey } },
      );
      expect(stderr).to.match(refusal);
      expect({ code, posts: liar.posts }).to.deep.equal({ code: 1, posts: [] });
    }
  });
});

describe("the last check of an approval", () => {
  const CHANGES = {
    rejected: [
      /has been rejected since you reviewed it/,
      ({ gameId, resultHash }) => oracle.accept(approver, "Rejection", { gameId, resultHash, reason: "No." }),
    ],
    voided: [/is cancel\w+ now/, ({ gameId }) => oracle.accept(approver, "Void", { gameId, resultHash: ZeroHash })],
    revised: [/replaced revision 1/, ({ result }) => oracle.accept(referee, "Result", { ...result, revision: 2 })],
  };

  /** A proposed game, and an oracle in front of the real one that keeps whatever is sent to it. */
  async function watched() {
    const liar = await startLiar(oracle.url);
    afterTest(liar.stop);
    return { game: await oracle.proposedGame(), url: liar.url, posts: liar.posts };
  }

  for (const [name, [refusal, change]] of Object.entries(CHANGES)) {
    it(`keeps the library from signing a result that is ${name} since its review`, async () => {
      const { game, url } = await watched();
      const person = approverAt(url);
      const review = await person.review(game.gameId);
      await change(game);
      await expect(person.approve(review)).to.be.rejectedWith(refusal);
      expect(person.signed).to.deep.equal([]);
    });

    it(`keeps the library from sending one that is ${name} while its key signs`, async () => {
      const { game, url, posts } = await watched();
      const person = approverAt(url, () => change(game));
      await expect(person.approve(await person.review(game.gameId))).to.be.rejectedWith(refusal);
      expect([person.signed.length, posts]).to.deep.equal([1, []]);
    });

    it(`stops the command at its question, and after a paste, where the result is ${name}`, async () => {
      const { game, url, posts } = await watched();
      const settings = { ...env, ISLAND_ORACLE_URL: url };
      const asking = inTerminal(["approve", game.gameId], {
        env: { ...settings, ISLAND_APPROVER_KEY: approver.privateKey },
      });
      const pasting = inTerminal(["approve", game.gameId, "--confirm", game.resultHash, "--external"], {
        env: settings,
      });
      await Promise.all([asking.printed(/Pay out/), pasting.printed(/Paste the signature/)]);
      await change(game);
      await asking.answer(/Pay out/, "y");
      await pasting.answer(
        /Paste the signature/,
        `${await sign(approver, chain.domain, "Settlement", game.settlement)}\r`,
      );
      const [asked, pasted] = await Promise.all([asking.done, pasting.done]);
      expect(asked.stdout).to.match(refusal).and.include("Nothing was signed.");
      expect(pasted.stdout).to.match(refusal).and.include("No approval was sent.");
      expect([asked.code, pasted.code, posts]).to.deep.equal([1, 1, []]);
    });
  }

  it("has a rejection from before the review acknowledged, and lets an approval be sent twice", async () => {
    const game = await oracle.proposedGame();
    const { gameId, resultHash, settlement } = game;
    const signature = await sign(approver, chain.domain, "Settlement", settlement);
    await CHANGES.rejected[1](game);
    const { stderr } = await cli(["approve", gameId, "--confirm", resultHash, "--signature", signature], { env });
    expect(stderr).to.include("needs --acknowledge rejected");

    const person = approverAt(oracle.url);
    const review = await person.review(gameId);
    await expect(person.approve(review)).to.be.rejectedWith(/not acknowledged: rejected/);
    await person.approve(review, ["rejected"]);
    await person.waitFor(gameId, "settled");
    expect((await person.approve(review, ["rejected"])).status).to.equal("settled");
  });

  it("does not take a rejection or a void for done, or forget it, where the oracle drops it", async () => {
    for (const command of ["reject", "void"]) {
      const { game, url } = await watched();
      const { gameId, resultHash } = game;
      const person = approverAt(url);
      const review = await person.review(gameId);
      const objecting = command === "void" ? person.void(gameId) : person.reject({ gameId, resultHash, reason: "No." });
      await expect(objecting).to.be.rejectedWith(/does not show your/);
      await expect(person.approve(review)).to.be.rejectedWith(/signed a rejection or a void/);
      expect((await person.review(gameId)).warnings.map(({ code }) => code)).to.deep.equal(["not_received"]);

      const { code, stderr } = await cli(
        [command, gameId, "--reason", "No.", ...(command === "void" ? ["--yes"] : [])],
        {
          env: { ...env, ISLAND_ORACLE_URL: url, ISLAND_APPROVER_KEY: approver.privateKey },
        },
      );
      expect([code, stderr]).to.deep.equal([1, stderr.match(/.*is still awaiting_approval.*\n/)[0]]);
    }
  });
});

describe("a void's reason", () => {
  it("is shown with the cancellation, rejects no result, and leaves a receipt that verifies", async () => {
    const connection = await connect({ rpcUrls: [chain.url] });
    for (const { gameId } of [await oracle.lockedGame(), await oracle.proposedGame()]) {
      const { stdout } = await cli(["void", gameId, "--yes", "--json", "--reason", "The mail was down."], {
        env: { ...env, ISLAND_APPROVER_KEY: approver.privateKey },
      });
      const { cancellation, proposal } = JSON.parse(stdout);
      expect(cancellation).to.deep.equal({ by: "approver", reason: "The mail was down." });
      expect(proposal?.rejection ?? null).to.equal(null);

      const person = approverAt(oracle.url);
      await oracle.reach(gameId, ({ payouts }) => payouts.length === 3);
      expect((await verifyReceipt({ chain: connection, receipt: await person.receipt(gameId) })).ok).to.equal(true);
    }
  });

  it("is refused before anything is signed where it is too long, and once the game is approved", async () => {
    const { gameId, settlement } = await oracle.proposedGame();
    const person = approverAt(oracle.url);
    await expect(person.void(gameId, "x".repeat(1001))).to.be.rejectedWith(/reason/);
    expect(person.signed).to.deep.equal([]);
    await oracle.accept(approver, "Settlement", settlement);
    await expect(person.void(gameId, "Too late.")).to.be.rejectedLike({ code: "wrong_status" });
  });
});

describe("the approver's own node", () => {
  /** Its first `lag` answers are those of the block `behind`. */
  function lagging(behind, lag) {
    const node = { asked: 0 };
    function request({ method, params }) {
      if (node.asked++ >= lag) return chain.rpc(method, ...params);
      return method === "eth_call" ? chain.rpc(method, params[0], behind) : Promise.resolve(null);
    }
    return Object.assign(node, pins, { client: createClient({ transport: custom({ request }) }) });
  }

  it("is asked again while it lags, but not once it shows another end", async () => {
    const { gameId, settlement } = await oracle.proposedGame();
    const review = await approverAt(oracle.url).review(gameId);
    const behind = await chain.rpc("eth_blockNumber");
    await oracle.accept(approver, "Settlement", settlement);
    const game = await oracle.reach(gameId, "settled");

    const nodes = [2, 2, 0].map((lag) => lagging(behind, lag));
    await Promise.all([
      confirmEnd(nodes[0], gameId, "settled"),
      confirmPayout(nodes[1], game, review),
      expect(confirmEnd(nodes[2], gameId, "cancelled")).to.be.rejectedWith(/shows it settled/),
    ]);
    expect(nodes.map(({ asked }) => asked)).to.deep.equal([3, 3, 1]);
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
