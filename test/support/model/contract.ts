// IslandEscrow.sol and its token in memory. It shares no code with oracle/, so it can say what that code should find.
// A call that the contract would revert returns false, and changes nothing.
import { pick, steps, subset } from "./properties.ts";

export const DAY = 86_400;
/** These have only digits, and so are their own checksums. */
export const address = (n) => `0x${String(n).padStart(40, "0")}`;
export const hash = (n) => `0x${String(n).padStart(64, "0")}`;

export const WALLETS = [1, 2, 3, 4].map(address);
export const [HOUSE, REFEREE, OPERATOR, APPROVER, ESCROW] = [91, 92, 93, 94, 95].map(address);

export class Contract {
  now = 1_000;
  serial = 0;
  events = [];
  games = new Map();
  credits = new Map();
  frozen = new Set();
  /** The escrow's balance, and what each other account has gained. */
  balances = new Map();

  constructor(feeRecipient = HOUSE) {
    this.feeRecipient = feeRecipient;
    this.rotate(APPROVER);
  }

  status(gameId) {
    const game = this.games.get(gameId);
    if (!game) return "none";
    return this.now <= game.deadline || ["settled", "cancelled"].includes(game.status) ? game.status : "expired";
  }

  balanceOf = (account) => this.balances.get(account) ?? 0n;
  stakeOf = (gameId, wallet) => this.games.get(gameId)?.stakes.get(wallet);
  holders = (gameId, stake) => [...this.games.get(gameId).stakes].flatMap(([w, held]) => (held === stake ? [w] : []));

  refundable(gameId, wallet) {
    const stake = this.stakeOf(gameId, wallet);
    return stake === "held" || (stake === "seated" && ["cancelled", "expired"].includes(this.status(gameId)));
  }

  open(gameId, buyIn) {
    if (this.status(gameId) !== "none") return false;
    const deadline = this.now + 30 * DAY;
    this.games.set(gameId, {
      status: "open",
      buyIn,
      deadline,
      stakes: new Map(),
      seated: [],
      pot: 0n,
      resultHash: null,
    });
    return this.#call({ name: "Opened", gameId, referee: REFEREE, buyIn, deadline: BigInt(deadline) });
  }

  deposit(gameId, wallet) {
    if (this.status(gameId) !== "open" || this.stakeOf(gameId, wallet) || this.frozen.has(wallet)) return false;
    const { stakes, buyIn } = this.games.get(gameId);
    stakes.set(wallet, "held");
    this.#transfer(wallet, ESCROW, buyIn);
    return this.#call({ name: "Deposited", gameId, wallet, amount: buyIn });
  }

  lock(gameId, seated) {
    if (this.status(gameId) !== "open" || !this.#allAre("held", gameId, seated)) return false;
    const game = this.games.get(gameId);
    for (const wallet of seated) game.stakes.set(wallet, "seated");
    Object.assign(game, {
      status: "locked",
      seated,
      deadline: this.now + 7 * DAY,
      pot: game.buyIn * BigInt(seated.length),
    });
    return this.#call({ name: "Locked", gameId, seated, pot: game.pot, deadline: BigInt(game.deadline) });
  }

  settle(gameId, winners, resultHash = hash(777)) {
    if (this.status(gameId) !== "locked" || !this.#allAre("seated", gameId, winners)) return false;
    const game = Object.assign(this.games.get(gameId), { status: "settled", resultHash });
    const { feeRecipient } = this;
    const fee = game.pot / 10n;
    const prize = game.pot - fee;
    // Each takes an equal part of what is left, rounded up.
    let left = prize;
    const refused = winners.flatMap((wallet, i) => {
      const waiting = BigInt(winners.length - i);
      const share = (left + waiting - 1n) / waiting;
      left -= share;
      return this.#pay(gameId, wallet, share);
    });
    const settled = { name: "Settled", gameId, winners, prize, feeRecipient, fee, resultHash };
    return this.#call(settled, ...refused, ...this.#pay(gameId, feeRecipient, fee));
  }

  cancel(gameId) {
    if (!["open", "locked"].includes(this.status(gameId))) return false;
    this.games.get(gameId).status = "cancelled";
    return this.#call({ name: "Cancelled", gameId });
  }

  refundFor(gameId, wallets) {
    const refundable = wallets.filter((wallet) => this.refundable(gameId, wallet));
    if (refundable.length === 0) return false;
    const { stakes, buyIn } = this.games.get(gameId);
    const events = refundable.flatMap((wallet) => {
      stakes.delete(wallet);
      return [{ name: "Refunded", gameId, wallet, amount: buyIn }, ...this.#pay(gameId, wallet, buyIn)];
    });
    return this.#call(...events);
  }

  claim(account) {
    const amount = this.credits.get(account);
    if (!amount || this.frozen.has(account)) return false;
    this.credits.delete(account);
    this.#transfer(ESCROW, account, amount);
    return this.#call({ name: "Claimed", account, amount });
  }

  rotate(approver) {
    this.approver = approver;
    return this.#call({ name: "Rotated", operator: OPERATOR, approver });
  }

  #allAre(stake, gameId, wallets) {
    return wallets.length > 0 && wallets.every((wallet) => this.stakeOf(gameId, wallet) === stake);
  }

  #transfer(from, to, amount) {
    this.balances.set(from, this.balanceOf(from) - amount);
    this.balances.set(to, this.balanceOf(to) + amount);
  }

  /** Returns the event of the credit, where the token refuses. */
  #pay(gameId, account, amount) {
    if (amount === 0n || !this.frozen.has(account)) {
      this.#transfer(ESCROW, account, amount);
      return [];
    }
    this.credits.set(account, (this.credits.get(account) ?? 0n) + amount);
    return [{ name: "Credited", gameId, account, amount }];
  }

  /** Each call has a block and a transaction of its own, which are numbered as it is. */
  #call(...events) {
    const serial = ++this.serial;
    const place = { serial, blockNumber: serial, blockHash: hash(serial), transactionHash: hash(serial) };
    this.events.push(...events.map((event, logIndex) => ({ ...event, ...place, logIndex, timestamp: this.now })));
    return true;
  }
}

const BUY_INS = [1n, 7n, 1_000_001n, 2n ** 128n - 1n];
const toggle = (set, item) => set.delete(item) || set.add(item);

/** Each takes the contract, one of its games and a number to choose with. */
const MOVES = {
  open: (contract, gameId, n) => contract.open(gameId, pick(BUY_INS, n)),
  deposit: (contract, gameId, n) => subset(WALLETS, n).forEach((wallet) => contract.deposit(gameId, wallet)),
  lock: (contract, gameId, n) => contract.lock(gameId, subset(contract.holders(gameId, "held"), ~(n % 3))),
  settle: (contract, gameId, n) => contract.settle(gameId, subset(contract.holders(gameId, "seated"), n).sort()),
  cancel: (contract, gameId) => contract.cancel(gameId),
  refund: (contract, gameId, n) => contract.refundFor(gameId, subset(WALLETS, n)),
  freeze: (contract, _, n) => toggle(contract.frozen, pick([...WALLETS, HOUSE], n)),
  claim: (contract) => [...contract.credits.keys()].forEach((account) => contract.claim(account)),
  wait: (contract, _, n) => (contract.now += pick([1, DAY, 7 * DAY, 7 * DAY + 1], n)),
};
const WEIGHTED = "deposit deposit deposit lock lock settle settle settle cancel refund refund freeze freeze claim wait";

/** Contracts on which up to three games have had any valid history. In some, a player is the fee recipient too. */
export const histories = steps(80).map((list) => {
  const contract = new Contract(pick([HOUSE, HOUSE, WALLETS[0]], list[0]?.[0] ?? 0));
  for (const [move, game, n] of list) {
    const gameId = pick([1n, 2n, 2n ** 200n], game);
    const name = contract.games.has(gameId) ? pick(WEIGHTED.split(" "), move) : "open";
    MOVES[name](contract, gameId, n);
  }
  return contract;
});
