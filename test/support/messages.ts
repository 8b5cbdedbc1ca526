// The signed messages, written out again from the docs and signed with ethers, as an outside program would.
import { id, TypedDataEncoder, ZeroAddress } from "ethers";

const STRUCTS = {
  Open: "uint256 gameId,uint256 buyIn",
  Release: "uint256 gameId,address wallet,bytes32 depositTransaction",
  Roster: "uint256 gameId,uint32 revision,Seat[] seats",
  Result:
    "uint256 gameId,uint32 revision,string rules,Seat[] seats,string[] winners,Ballot[] ballots,bytes32 transcriptHash,string transcriptUri",
  Cancel: "uint256 gameId,string reason",
  Settlement: "uint256 gameId,address[] winners,uint256 prize,uint256 fee,bytes32 resultHash",
  Void: "uint256 gameId,bytes32 resultHash",
  Rejection: "uint256 gameId,bytes32 resultHash,string reason",
  Announcement:
    "uint256 gameId,uint32 revision,string title,string description,string rulesUrl,string joinUrl,uint32 seatsTaken,uint32 seatsFree,uint32 deadline,string deadlineLabel,string transcriptUrl",
  Withdrawal: "uint256 gameId,address wallet,bytes32 depositTransaction",
  Claim: "address wallet,uint256 validBefore",
  Return: "bytes32 transferHash,uint256 transferIndex,address asset,address wallet,uint256 amount",
  Rotation: "address operator,address approver,uint256 nonce,uint256 deadline",
  Join: "uint256 gameId,string handle",
  GameKey: "uint256 gameId,address key",
  Vote: "uint256 gameId,string round,string choice,uint32 number",
  Commitment: "uint256 gameId,bytes32 hash",
  VoteReceipt: "uint256 gameId,string round,string choice,uint32 number,address wallet",
  Seat: "string name,string kind,address wallet",
  Ballot: "string stage,string voter,string target",
};

const PATHS = {
  Release: "release",
  Roster: "roster",
  Result: "result",
  Cancel: "cancel",
  Settlement: "approval",
  Void: "approval",
  Rejection: "rejection",
  Announcement: "announcement",
  Commitment: "commitment",
  Withdrawal: "withdrawals",
};

export function typesOf(type) {
  const used = Object.keys(STRUCTS).filter((name) => name === type || STRUCTS[type].includes(`${name}[]`));
  const fields = (name) =>
    STRUCTS[name].split(",").map((field) => ({ type: field.split(" ")[0], name: field.split(" ")[1] }));
  return Object.fromEntries(used.map((name) => [name, fields(name)]));
}

export const digestOf = (domain, type, message) => TypedDataEncoder.hash(domain, typesOf(type), message);
export const sign = (wallet, domain, type, message) => wallet.signTypedData(domain, typesOf(type), message);
export const pathOf = (type, gameId) =>
  ({ Open: "/v1/games", Claim: "/v1/claims" })[type] ?? `/v1/games/${gameId}/${PATHS[type]}`;

export const toJson = (value) => JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item));

const NAMES = ["ASH", "BIRCH", "CEDAR", "ELM", "FIR", "GORSE"];
export const BOT = { name: "BOT", kind: "house", wallet: ZeroAddress };
export const seatsOf = (wallets) =>
  wallets.map(({ address }, i) => ({ name: NAMES[i] ?? `P${i}`, kind: "player", wallet: address }));

/** A Result that raises no warning: all the others vote out one seat a round, from the last, until the first is left. */
export function resultOf(gameId, seats, changes = {}) {
  const ballots = [];
  for (let alive = seats.length, round = 1; alive > 1 && round <= 4; alive--, round++) {
    for (const { name } of seats.slice(0, alive - 1))
      ballots.push({ stage: String(round), voter: name, target: seats[alive - 1].name });
  }
  const jurors = seats.length === 6 ? [seats[1], seats[5]] : [];
  for (const { name } of jurors) ballots.push({ stage: "jury", voter: name, target: seats[0].name });
  return {
    gameId,
    revision: 1,
    rules: "island-v0",
    seats,
    winners: [seats[0].name],
    ballots,
    transcriptHash: id("transcript"),
    transcriptUri: "",
    ...changes,
  };
}

export const announcementOf = (gameId, changes = {}) => ({
  gameId,
  revision: 1,
  title: "The Island",
  description: "Six seats, four rounds.",
  rulesUrl: "https://example.com/rules.txt",
  joinUrl: "mailto:island@example.com?subject=JOIN",
  seatsTaken: 1,
  seatsFree: 5,
  deadline: 0,
  deadlineLabel: "Joining closes.",
  transcriptUrl: "",
  ...changes,
});
