import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Contract, id, sha256, Signature, toBeHex, ZeroHash } from "ethers";
import { auditEscrow, connect, parseReceipt, verifyReceipt } from "../../oracle/audit/index.ts";
import { createOracleClient } from "../../oracle/client/oracle.ts";
import { clientOf } from "../../oracle/rpc/client.ts";
import { deploySafe } from "../contracts/support/safe.ts";
import { approver, keyOf, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli, inTerminal } from "../support/cli.ts";
import { embedWithKey } from "../support/embedded.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, pathOf, sign } from "../support/messages.ts";
import { assertProblem } from "../support/oracle.ts";
import { on, PROVIDER_KEY, rpcError, startProxy } from "../support/proxy.ts";

const chain = await startChain();
const oracle = await embedWithKey(chain);
const proxy = await startProxy(chain.url);
after(() => oracle.stop().then(chain.stop).then(proxy.stop));

const { escrow, usdc, admin, domain } = chain;
const [ash, birch, cedar, elm] = players;
const pair = [ash, birch];
const connected = await connect({ rpcUrls: [proxy.url] });
const client = createOracleClient({ url: oracle.url });
const receiptOf = async ({ gameId }) => (await oracle.get(`/v1/games/${gameId}/receipt`)).body;
const refunded = ({ gameId }, count) => oracle.reach(gameId, ({ payouts }) => payouts.length === count);
const failuresIn = ({ checks }) =>
  checks
    .flatMap(({ name, status, details }) => (status === "failed" ? `${name}: ${details.join(" ")}` : []))
    .join("\n");
const audit = (from = client) =>
  auditEscrow({ chain: connected, escrow: chain.address, oracle: from }).then(failuresIn);
const verify = async (json, rpc = connected) =>
  failuresIn(await verifyReceipt({ chain: rpc, receipt: parseReceipt(json) }));
const signed = async (key, type, message) => ({
  type,
  message,
  digest: digestOf(domain, type, message),
  signer: key.address,
  signature: await sign(key, domain, type, message),
});

// A game with a bit of everything: a release, a withdrawal, a spare deposit, a rejection, a revision and a credit.
const transcript = Buffer.from("ASH: hello\nBIRCH: goodbye\n");
const won = await oracle.openGame([ash, birch, cedar, elm]);
{
  const { gameId, depositTransactions } = won;
  await oracle.accept(referee, "Release", {
    gameId,
    wallet: cedar.address,
    depositTransaction: depositTransactions[2],
  });
  await refunded(won, 1);
  await chain.send(elm, escrow, "refund", gameId);
  await chain.deposit(elm, gameId);
  const seats = won.seats.slice(0, 2);
  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
  await refunded(won, 3);
  const ballots = [{ stage: "1", voter: "ASH", target: "BIRCH" }];
  const first = { gameId, revision: 1, rules: "other", seats, winners: ["BIRCH"], ballots, transcriptUri: "" };
  const { proposal } = await oracle.accept(referee, "Result", { ...first, transcriptHash: ZeroHash });
  await oracle.accept(approver, "Rejection", { gameId, resultHash: proposal.resultHash, reason: "No transcript." });
  const second = { ...first, revision: 2, winners: ["ASH"], transcriptHash: sha256(transcript) };
  const { typedData } = (await oracle.accept(referee, "Result", second)).proposal;
  await chain.send(admin, usdc, "blacklist", ash.address);
  await oracle.accept(approver, "Settlement", typedData.message);
  await oracle.reach(gameId, "settled");
  await chain.send(admin, usdc, "unBlacklist", ash.address);
  await chain.receiptOf(await chain.submit(admin, escrow, "claim", ash.address));
}
const wonBeforeRotation = await receiptOf(won);

const cancelled = await oracle.openGame(pair);
await oracle.accept(referee, "Cancel", { gameId: cancelled.gameId, reason: "Too few." });
await refunded(cancelled, 2);

const safe = await deploySafe(admin);
{
  const rotation = { operator: operator.address, approver: safe.address, nonce: 0, deadline: 2 ** 40 };
  const signatures = await Promise.all([operator, approver].map((key) => sign(key, domain, "Rotation", rotation)));
  await chain.send(admin, escrow, "rotate", operator.address, safe.address, rotation.deadline, ...signatures);
}
async function approveBySafe(type, message) {
  const signature = await safe.sign(digestOf(domain, type, message));
  expect((await oracle.post(pathOf(type, message.gameId), { message, signature })).status).to.equal(202);
}
const bySafe = await oracle.proposedGame(pair);
await approveBySafe("Settlement", bySafe.settlement);
await oracle.reach(bySafe.gameId, "settled");
const voided = await oracle.proposedGame(pair, { winners: [] });
await approveBySafe("Void", { gameId: voided.gameId, resultHash: voided.resultHash });
await refunded(voided, 2);

const expired = await oracle.openGame(pair);
await chain.skip(31 * 86_400);
await refunded(expired, 2);
const running = await oracle.lockedGame(pair);
await chain.send(cedar, usdc, "transfer", chain.address, 5n * USDC);

describe("an honest history", () => {
  it("passes the audit, through a provider that caps logs, prunes state and lags", async () => {
    const { hash } = await chain.provider.getBlock("latest");
    const asked = new Set();
    proxy.faults = [
      on("eth_getLogs", (call, next) =>
        call.params[0].toBlock - call.params[0].fromBlock >= 5 ? rpcError(-32614, "limited to a 5 range") : next(call),
      ),
      on("eth_call", (call, next) =>
        (call.params[1].blockHash ?? hash) === hash ? next(call) : rpcError(-32000, "missing trie node"),
      ),
      on("eth_getTransactionReceipt", (call, next) =>
        asked.has(call.params[0]) ? next(call) : (asked.add(call.params[0]), { result: null }),
      ),
    ];
    afterTest(() => (proxy.faults = []));
    const env = { ISLAND_RPC_URL: proxy.url, ISLAND_ESCROW: chain.address, ISLAND_ORACLE_URL: oracle.url };
    const { code, stdout, stderr } = await cli(["audit", "--json"], { env });
    expect(code, stdout + stderr).to.equal(0);
    const { checks, approver, games, owed, balance } = JSON.parse(stdout);
    expect(new Set(checks.map(({ status }) => status))).to.deep.equal(new Set(["passed"]));
    expect({ approver, games, owed, balance }).to.deep.equal({
      approver: safe.address,
      games: 6,
      owed: { deposits: "2000000", credits: "0" },
      balance: "7000000",
    });
    expect(stdout + stderr).to.not.include(PROVIDER_KEY);
  });

  it("is audited with no receipt for each transaction, and tells its progress", async () => {
    const progress = [];
    proxy.calls = [];
    const options = { chain: connected, escrow: chain.address, oracle: client };
    const { ok } = await auditEscrow({ ...options, onProgress: (...told) => progress.push(told) });
    expect(ok).to.equal(true);
    expect(progress.at(-1)).to.deep.equal(["games", 6, 6]);
    // Those that are left are of the deployment and of payouts. The history has over 40 transactions.
    expect(proxy.callsTo("eth_getTransactionReceipt").length).to.be.below(12);
  });

  it("passes where a search of the token's logs loses one, or is refused", async () => {
    afterTest(() => (proxy.faults = []));
    const losing = async (call, next) => ({ result: (await next(call)).result.slice(1) });
    for (const fault of [losing, () => rpcError(-32602, "query returned too many logs")]) {
      proxy.faults = [on("eth_getLogs", (call, next) => (call.params[0].topics ? fault(call, next) : next(call)))];
      expect(await audit()).to.equal("");
    }
  });

  it("gives the messages of many games at once, as their receipts have them", async () => {
    const gameIds = [voided.gameId, 999n, ...Array(60).fill(won.gameId)];
    const games = await Array.fromAsync(client.messages(gameIds));
    expect(games.map(({ gameId }) => gameId)).to.deep.equal(gameIds);
    expect(games[1].messages).to.deep.equal([]);
    expect(games.at(-1).messages).to.deep.equal((await client.receipt(won.gameId)).messages);
    for (const ids of ["", "1,,2", "1,x", gameIds.join()])
      assertProblem(await oracle.get(`/v1/messages?games=${ids}`), 400, "invalid_message");
  });

  it("shows a person that a command is alive while it waits for the node", async () => {
    const node = Promise.withResolvers();
    proxy.faults = [(call, next) => node.promise.then(() => next(call))];
    afterTest(() => (proxy.faults = []));
    const running = inTerminal(["audit"], { env: { ISLAND_RPC_URL: proxy.url, ISLAND_ESCROW: chain.address } });
    await running.printed(/Still working, after \d+ s/);
    node.resolve();
    expect((await running.done).stdout).to.include("Passed.");
  });

  it("has receipts that verify, however the game ended and whenever they were taken", async () => {
    const receipts = await Promise.all([won, cancelled, bySafe, voided, expired, running].map(receiptOf));
    expect(receipts.map(({ status }) => status)).to.deep.equal([
      "settled",
      "cancelled",
      "settled",
      "cancelled",
      "expired",
      "locked",
    ]);
    for (const receipt of [...receipts, wonBeforeRotation]) expect(await verify(receipt)).to.equal("");
    assertProblem(await oracle.get("/v1/games/999/receipt"), 404, "unknown_game");
  });

  it("still verifies after the Safe has disowned its old signatures", async () => {
    await chain.giveEth(safe);
    await chain.send(safe, new Contract(safe.address, ["function changeThreshold(uint256)"]), "changeThreshold", 3);
    for (const game of [bySafe, voided]) expect(await verify(await receiptOf(game))).to.equal("");
  });
});

describe("receipt verify", () => {
  const leaves = (value, path = []) =>
    value && typeof value === "object"
      ? Object.entries(value).flatMap(([key, inner]) => leaves(inner, [...path, key]))
      : [[path, value]];
  const SWAPS = { player: "host", prize: "refund", settled: "cancelled", open: "lock", "": "https://example.com" };
  function other(value) {
    if (typeof value !== "string") return typeof value === "boolean" ? !value : "ELM";
    if (value.startsWith("0x")) return `0x${value[2] === "1" ? 2 : 1}${value.slice(3).toLowerCase()}`;
    return /^\d+$/.test(value) ? String(BigInt(value) + 1n) : (SWAPS[value] ?? `${value}x`);
  }
  function changed(path, value) {
    const copy = structuredClone(wonBeforeRotation);
    path.slice(0, -1).reduce((inner, key) => inner[key], copy)[path.at(-1)] = value;
    return copy;
  }

  it("fails when any one value in the file is changed, and names it", async () => {
    // The node is asked each question once, since every file asks nearly the same.
    const answers = {};
    const request = (call) => (answers[JSON.stringify(call)] ??= connected.client.request(call));
    const client = clientOf(connected.network, () => ({ config: {}, request }));
    const { keys } = await receiptOf(won);

    // Of the lists that the chain fills in, the last entry stands for the rest.
    const isLast = ([list, i]) => i === undefined || list === "messages" || +i === wonBeforeRotation[list].length - 1;
    const fields = leaves(wonBeforeRotation).filter(([path]) => isLast(path));
    expect(fields.length).to.be.above(100);
    for (const [path, value] of fields) {
      const file = changed(path, other(value));
      file.keys.push(keys[1]);
      const failure = await verify(file, { ...connected, client }).catch((error) => error.message);
      const [field, index] = path;
      const cause = { escrow: "no contract", gameId: "opened game", chainId: "for chain" }[field] ?? field;
      const named = field === "messages" ? `messages[${index}]` : cause;
      expect(failure.includes(named) || failure.includes(other(value) + " is not on"), `${path}: ${failure}`).to.be.ok;
    }
  });

  it("fails for a Result that someone else signed, and for parts that are left out or added", async () => {
    const { messages, transactions } = wonBeforeRotation;
    const at = messages.findLastIndex(({ type }) => type === "Result");
    const message = { ...messages[at].message, winners: ["BIRCH"] };
    const signature = await sign(stranger, domain, "Result", message);
    const forged = { type: "Result", message, digest: digestOf(domain, "Result", message), signature };
    const respelt = Signature.from(messages[at].signature).compactSerialized;
    for (const [path, value, cause] of [
      [["messages", at], { ...forged, signer: stranger.address }, /the game's referee on chain is/],
      [["messages", at], { ...forged, signer: referee.address }, /not have the signature of the referee/],
      [["messages", at, "signature"], respelt, /not have the signature of the referee/],
      [["messages"], messages.toSpliced(at, 1), /that of no Result/],
      [["messages"], messages.slice(0, -1), /no Settlement/],
      [["transactions"], transactions.toSpliced(1, 1), /leave out the deposit/],
      [["transactions"], transactions.slice(0, -1), /but it is settled/],
    ])
      expect(await verify(changed(path, value))).to.match(cause);
    expect(() => parseReceipt(changed(["payouts", 0, "note"], ""))).to.throw(/payouts\[0\].note is not a field/);
  });

  it("fails where the lock of a cancelled game is left out, and the pot with it", async () => {
    const receipt = await receiptOf(voided);
    const transactions = receipt.transactions.filter(({ kind }) => kind !== "lock");
    const payouts = receipt.payouts.map((payout) => ({ ...payout, name: null }));
    expect(await verify({ ...receipt, transactions, payouts, pot: "0" })).to.match(/leave out the lock/);
  });

  it("fails where the winner is named from another table than the settled Result's", async () => {
    const { messages, payouts } = wonBeforeRotation;
    const [first, second] = won.seats;
    const seats = [
      { ...first, name: second.name },
      { ...second, name: first.name },
    ];
    const roster = await signed(referee, "Roster", { gameId: String(won.gameId), revision: 1, seats });
    const renamed = payouts.map((payout) => (payout.kind === "prize" ? { ...payout, name: second.name } : payout));
    expect(await verify({ ...wonBeforeRotation, messages: [...messages, roster], payouts: renamed })).to.match(
      /name is "BIRCH" in the receipt, but the chain gives "ASH"/,
    );
  });

  it("fails where a game was voided on a Result that its referee had replaced", async () => {
    const receipt = await receiptOf(voided);
    const { message } = receipt.messages.find(({ type }) => type === "Result");
    receipt.messages.push(await signed(referee, "Result", { ...message, revision: 2, winners: ["ASH"] }));
    expect(await verify(receipt)).to.match(/voided on revision 1 of its Result, though the referee signed revision 2/);
  });

  it("checks the transcript, from the file and an RPC alone", async () => {
    const cwd = tempFolder();
    writeFileSync(join(cwd, "receipt.json"), JSON.stringify(wonBeforeRotation));
    writeFileSync(join(cwd, "right.txt"), transcript);
    writeFileSync(join(cwd, "wrong.txt"), `${transcript}!`);
    const run = (file) =>
      cli(["receipt", "verify", "receipt.json", "--transcript", file], { cwd, env: { ISLAND_RPC_URL: chain.url } });
    const [right, wrong] = await Promise.all([run("right.txt"), run("wrong.txt")]);
    expect(right.stdout).to.match(/prize +1.80 USDC +0x\w+ +as a credit +ASH.*ok +transcript.*Passed/s);
    expect(wrong.stdout).to.match(/FAILED +transcript +The transcript's SHA-256 is/);
    expect([right.code, wrong.code]).to.deep.equal([0, 1]);
  });

  it("opens a receipt that version 1 wrote", () => {
    const kept = JSON.parse(readFileSync(join(ROOT, "test/fixtures/receipt-v1.json"), "utf8"));
    expect(parseReceipt(kept).payouts.find(({ kind }) => kind === "prize").amount).to.equal(1_800_000n);
  });
});

describe("a dishonest history", () => {
  it("fails where the token moved another amount than the escrow's events say", async () => {
    const { transactionHash } = wonBeforeRotation.payouts.at(-1);
    const isTransfer = (log) =>
      log.transactionHash === transactionHash && log.topics[0] === id("Transfer(address,address,uint256)");
    async function falsify(call, next) {
      const reply = await next(call);
      const transfer = (reply.result.logs ?? reply.result).find(isTransfer);
      if (transfer) transfer.data = toBeHex(7, 32);
      return reply;
    }
    proxy.faults = [on("eth_getTransactionReceipt", falsify), on("eth_getLogs", falsify)];
    afterTest(() => (proxy.faults = []));
    for (const failure of [await audit(), await verify(wonBeforeRotation)])
      expect(failure).to.match(/^transfers: .*did not move the 0.20 USDC.*moved 0.000007 USDC/);
  });

  it("fails for each step that the operator took alone, whatever the oracle shows for it", async () => {
    const gameId = 500n;
    const act = (name, ...args) => chain.send(operator, escrow, name, gameId, ...args);
    await act("open", USDC, referee.address);
    for (const wallet of pair) await chain.deposit(wallet, gameId);
    await act("refundFor", [birch.address]);
    await act("lock", [ash.address]);
    await act("cancel");

    const message = { gameId, reason: "Made up." };
    const signature = await sign(keyOf("the oracle"), domain, "Cancel", message);
    const madeUp = { type: "Cancel", message, signature, digest: digestOf(domain, "Cancel", message) };
    const liar = {
      async *messages(gameIds) {
        for await (const game of client.messages(gameIds))
          yield game.gameId === gameId ? { gameId, messages: [{ ...madeUp, signer: referee.address }] } : game;
      },
    };
    expect(await audit(liar)).to.match(
      /^signatures: The Cancel of game 500.*\noperator: .*no such Open.*no Release.*no Roster.*no Cancel from its referee/,
    );
  });

  it("fails for a settlement that both keys turned against the Result", async () => {
    const { gameId, settlement, resultHash } = await oracle.proposedGame(pair);
    const winners = [birch.address];
    const approval = await safe.sign(digestOf(domain, "Settlement", { ...settlement, winners }), safe.owners);
    await chain.send(operator, escrow, "settle", gameId, winners, resultHash, approval);
    expect(await audit()).to.match(
      new RegExp(`game ${gameId} paid ${birch.address}, but its Result pays ${ash.address}`),
    );
  });
});
