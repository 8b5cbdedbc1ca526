// Writes docs/vectors.json: each signed message with its digest and signature, to test another language's code against.
import { writeFileSync } from "node:fs";
import { type Address, hashTypedData, sha256, stringify, toHex, zeroAddress, zeroHash } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { authorizationIn } from "../oracle/escrow/usdc/authorization.ts";
import { DOMAIN_FIELDS } from "../oracle/protocol/eip712.ts";
import type { Result } from "../oracle/protocol/messages.ts";
import { digestOf, type Signable, type Signables, typedData } from "../oracle/protocol/typed-data.ts";
import { NETWORKS } from "../oracle/rpc/networks.ts";

const key = toHex(1, { size: 32 });
const account = privateKeyToAccount(key);
const addressOf = (digit: string): Address => `0x${digit.repeat(40)}`;
const deployment = { chainId: NETWORKS.base.chainId, escrow: addressOf("1") };

const [gameId, buyIn, wallet] = [7n, 1_000_000n, addressOf("2")];
const [depositTransaction, time] = [sha256(toHex("a deposit")), 1_800_000_000];
const seats: Result["seats"] = [
  { name: "ZOË", kind: "player", wallet },
  { name: "BOT", kind: "house", wallet: zeroAddress },
];
const result: Result = {
  gameId,
  revision: 1,
  rules: "island-v0",
  seats,
  winners: ["ZOË"],
  ballots: [{ stage: "1", voter: "ZOË", target: "BOT" }],
  transcriptHash: sha256("0x"),
  transcriptUri: "",
};
const resultHash = digestOf(deployment, { type: "Result", message: result });

const MESSAGES: Signables = {
  // An id that no floating-point number holds.
  Open: { gameId: 2n ** 255n + 1n, buyIn },
  Announcement: {
    gameId,
    revision: 1,
    title: "The Island 🏝",
    description: "Six seats.\nFour rounds.",
    rulesUrl: "https://example.com/rules.txt",
    joinUrl: "mailto:island@example.com",
    seatsTaken: 1,
    seatsFree: 5,
    deadline: time,
    deadlineLabel: "Joining closes.",
    transcriptUrl: "",
  },
  Commitment: { gameId, hash: sha256(toHex("a secret")) },
  Release: { gameId, wallet, depositTransaction },
  Roster: { gameId, revision: 1, seats },
  Result: result,
  Cancel: { gameId, reason: "" },
  Settlement: { gameId, winners: [wallet], prize: 900_000n, fee: 100_000n, resultHash },
  Void: { gameId, resultHash: zeroHash },
  Rejection: { gameId, resultHash, reason: "The ballots name another winner." },
  Rotation: { operator: addressOf("3"), approver: addressOf("4"), nonce: 0n, deadline: BigInt(time) },
  Join: { gameId, handle: "zoë@example.com" },
  GameKey: { gameId, key: addressOf("5") },
  Vote: { gameId, round: "1", choice: "BOT", number: 2 },
  VoteReceipt: { gameId, round: "1", choice: "BOT", number: 2, wallet },
  Withdrawal: { gameId, wallet: account.address, depositTransaction },
  Claim: { wallet: account.address, validBefore: BigInt(time) },
  Return: {
    transferHash: sha256(toHex("a transfer")),
    transferIndex: 1n,
    asset: addressOf("6"),
    wallet,
    amount: buyIn,
  },
};

const usdc = {
  name: "USD Coin",
  version: "2",
  chainId: deployment.chainId,
  verifyingContract: NETWORKS.base.usdc as Address,
};
const deposit = { escrow: deployment.escrow, gameId, buyIn, wallet: account.address, validBefore: BigInt(time) };

const definitions = [
  ...Object.entries(MESSAGES).map(([type, message]: [string, unknown]) =>
    typedData(deployment, { type, message } as Signable),
  ),
  authorizationIn(usdc, deposit),
] as ReturnType<typeof typedData>[];

const vectors = await Promise.all(
  definitions.map(async (definition) => ({
    typedData: { ...definition, types: { EIP712Domain: DOMAIN_FIELDS, ...definition.types } },
    digest: hashTypedData(definition),
    signature: await account.signTypedData(definition),
  })),
);
const file = new URL("../docs/vectors.json", import.meta.url);
writeFileSync(file, `${stringify({ key, signer: account.address, vectors }, null, 2)}\n`);
