// A seeded random history of the escrow, played straight on the contract. Each step is drawn from those that can succeed.
import { id, MaxUint256 } from "ethers";
import { approver, house, keyOf, operator, otherReferee, players, referee, USDC } from "./chain.ts";
import { sign } from "./messages.ts";

/** Ids and amounts whose order as text differs from their order as numbers, or that a double would round. */
const GAME_IDS = [9n, 10n, 1n, 100n, 0n, MaxUint256, 2n ** 53n + 1n, 2n ** 53n, 2n, 19n];
const BUY_INS = [1n, 7n, 999_999n, USDC, 2n * USDC + 1n, 10n * USDC, 2n ** 100n + 1n];

const ROTATION = [
  { name: "operator", type: "address" },
  { name: "approver", type: "address" },
  { name: "nonce", type: "uint256" },
  { name: "deadline", type: "uint256" },
];

/** Plays at least `steps` steps, and goes on until every kind of step and of credit has happened. */
export async function playRandomHistory(chain, seed, steps) {
  const { escrow, usdc, admin } = chain;
  let draws = 0;
  const below = (bound) => Number(BigInt(id(`${seed} ${draws++}`)) % BigInt(bound));
  const pick = (items) => items[below(items.length)];
  const some = (items) => {
    const sure = pick(items);
    return items.filter((item) => item === sure || below(4) > 0);
  };
  const addresses = (wallets) => wallets.map(({ address }) => address);

  // The fee recipient plays too, so that one call can owe it both a prize and the fee.
  const wallets = [...players.slice(0, 4), house];
  await chain.fund(house);
  for (const { address } of wallets) await chain.send(admin, usdc, "mint", address, 2n ** 120n);

  let keys = { operator, approver };
  const games = [];
  const frozen = new Set();
  const owed = new Set();
  const seen = new Set();
  const call = (name, ...args) => chain.send(keys.operator, escrow, name, ...args);
  const having = (...statuses) => games.filter(({ status }) => statuses.includes(status));
  const pay = (kind, wallet) => frozen.has(wallet) && owed.add(wallet) && seen.add(`credited ${kind}`);
  const refundable = (game) => [...game.held, ...(game.status === "cancelled" ? game.seated : [])];
  const release = (game, wallet) => {
    game.held.delete(wallet);
    game.seated.delete(wallet);
    game.refunded.add(wallet);
  };
  const pairs = (list, walletsOf) =>
    list.flatMap((game) => walletsOf(game).flatMap((wallet) => (frozen.has(wallet) ? [] : [{ game, wallet }])));

  // Each is its weight, what it could be done to, and the doing.
  const STEPS = {
    open: [
      3,
      () => (having("open").length < 2 ? [GAME_IDS[games.length] ?? BigInt(200 + games.length)] : []),
      async (gameId) => {
        const buyIn = pick(BUY_INS);
        await call("open", gameId, buyIn, pick([referee, otherReferee]).address);
        games.push({ gameId, buyIn, status: "open", held: new Set(), seated: new Set(), refunded: new Set() });
      },
    ],
    deposit: [
      12,
      () => pairs(having("open"), (game) => wallets.filter((wallet) => !game.held.has(wallet))),
      async ({ game, wallet }) => {
        await chain.deposit(wallet, game.gameId);
        game.held.add(wallet);
        if (game.refunded.has(wallet)) seen.add("redeposit");
      },
    ],
    lock: [
      4,
      () => having("open").filter(({ held }) => held.size > 1),
      async (game) => {
        const seated = some([...game.held]);
        await call("lock", game.gameId, addresses(seated));
        for (const wallet of seated) game.held.delete(wallet);
        Object.assign(game, { status: "locked", seated: new Set(seated) });
      },
    ],
    settle: [
      3,
      () => having("locked"),
      async (game) => {
        const { gameId, buyIn, seated } = game;
        const won = some([...seated]).sort((a, b) => (BigInt(a.address) < BigInt(b.address) ? -1 : 1));
        const pot = buyIn * BigInt(seated.size);
        const [fee, winners, resultHash] = [pot / 10n, addresses(won), id(`result ${gameId}`)];
        const settlement = { gameId, winners, prize: pot - fee, fee, resultHash };
        const approval = await sign(keys.approver, chain.domain, "Settlement", settlement);
        await call("settle", gameId, winners, resultHash, approval);
        game.status = "settled";
        for (const wallet of won) pay("prize", wallet);
        if (fee > 0n) pay("fee", house);
        if (fee > 0n && won.includes(house) && frozen.has(house)) seen.add("credited prize and fee");
        if ((pot - fee) % BigInt(won.length) > 0n) seen.add("remainder");
      },
    ],
    cancel: [
      1,
      () => having("open", "locked"),
      async (game) => {
        await call("cancel", game.gameId);
        game.status = "cancelled";
      },
    ],
    refund: [
      2,
      () => pairs(games, refundable),
      async ({ game, wallet }) => {
        await chain.send(wallet, escrow, "refund", game.gameId);
        release(game, wallet);
      },
    ],
    refundFor: [
      2,
      () => games.filter((game) => refundable(game).length > 0),
      async (game) => {
        const due = some(refundable(game));
        await call("refundFor", game.gameId, addresses(due));
        for (const wallet of due) {
          release(game, wallet);
          pay("refund", wallet);
        }
      },
    ],
    freeze: [
      3,
      () => (frozen.size < 2 ? [...wallets, house].filter((wallet) => !frozen.has(wallet)) : []),
      async (wallet) => {
        await chain.send(admin, usdc, "blacklist", wallet.address);
        frozen.add(wallet);
      },
    ],
    thaw: [
      2,
      () => [...frozen],
      async (wallet) => {
        await chain.send(admin, usdc, "unBlacklist", wallet.address);
        frozen.delete(wallet);
      },
    ],
    claim: [
      1,
      () => [...owed].filter((wallet) => !frozen.has(wallet)),
      async (wallet) => {
        await call("claim", wallet.address);
        owed.delete(wallet);
      },
    ],
    rotate: [
      1,
      () => [{ operator: keyOf(`operator ${draws}`), approver: keyOf(`approver ${draws}`) }],
      async (next) => {
        const [operator, approver] = addresses([next.operator, next.approver]);
        const rotation = { operator, approver, nonce: await escrow.rotationNonce(), deadline: MaxUint256 };
        const signatures = await Promise.all(
          [keys.operator, keys.approver].map((key) =>
            key.signTypedData(chain.domain, { Rotation: ROTATION }, rotation),
          ),
        );
        await call("rotate", operator, approver, MaxUint256, ...signatures);
        await chain.giveEth(next.operator);
        keys = next;
      },
    ],
  };

  const wanted = [
    ...Object.keys(STEPS),
    ...["prize", "fee", "refund", "prize and fee"].map((kind) => `credited ${kind}`),
    "redeposit",
    "remainder",
  ];
  const urn = Object.entries(STEPS).flatMap(([name, [weight]]) => Array(weight).fill(name));
  for (let played = 0; played < steps || owed.size === 0 || !wanted.every((kind) => seen.has(kind));) {
    const name = pick(urn);
    const [, candidates, play] = STEPS[name];
    if (candidates().length === 0) continue;
    await play(pick(candidates()));
    seen.add(name);
    played += 1;
  }
}
