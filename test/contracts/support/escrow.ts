// The escrow under test, and the moves of a game. `beforeEach(freshEscrow)` gives a test a new one.
import { alice, approver, bob, carol, deployer, ethers, feeRecipient } from "./chain.ts";
import { networkHelpers, operator, players, referee, time } from "./chain.ts";
import { signAuthorization, signReturn, signRotation, signSettlement } from "./signatures.ts";

export const Status = { None: 0, Open: 1, Locked: 2, Settled: 3, Cancelled: 4, Expired: 5 };
export const Stake = { None: 0, Held: 1, Seated: 2 };

export const DAY = 86_400n;
export const GAME = 7n;
export const OTHER_GAME = 8n;
export const BUY_IN = 1_000_000n;
export const FUNDS = 100n * BUY_IN;
export const RESULT_HASH = ethers.id("the referee's result");
export const NEVER = ethers.MaxUint256;

/** Connected to the operator. */
export let escrow;
export let usdc;
export let deployment;

// `npm run mutate` runs these tests many times in one process: each from an empty chain, with a mutant as the bytecode.
const emptyChain = await networkHelpers.takeSnapshot();
before(async () => {
  await emptyChain.restore();
  networkHelpers.clearSnapshots();
});

export async function deployEscrow(token, ...roles) {
  const { interface: abi, bytecode } = await ethers.getContractFactory("IslandEscrow");
  const factory = new ethers.ContractFactory(abi, process.env.ESCROW_BYTECODE ?? bytecode, deployer);
  return factory.deploy(token, ...roles);
}

function escrowOn(tokenName) {
  async function fixture() {
    const usdc = await ethers.deployContract(tokenName);
    const escrow = await deployEscrow(usdc, feeRecipient, operator, approver);
    for (const player of players) {
      await usdc.mint(player, FUNDS);
      await usdc.connect(player).approve(escrow, ethers.MaxUint256);
    }
    return { usdc, escrow: escrow.connect(operator), deployment: escrow.deploymentTransaction() };
  }
  return async () => {
    ({ usdc, escrow, deployment } = await networkHelpers.loadFixture(fixture));
  };
}

export const freshEscrow = escrowOn("TestUSDC");
export const freshEscrowOnHostileToken = escrowOn("HostileToken");

export const statusOf = async (gameId = GAME) => (await escrow.getGame(gameId)).status;
export const deadlineOf = async (gameId = GAME) => (await escrow.getGame(gameId)).deadline;
export const expire = async (gameId = GAME) => time.increaseTo((await deadlineOf(gameId)) + 1n);

export async function openGame(depositors = [], { gameId = GAME, buyIn = BUY_IN } = {}) {
  await escrow.open(gameId, buyIn, referee);
  for (const player of depositors) await escrow.connect(player).deposit(gameId);
}

export async function lockGame(seated = [alice, bob, carol], { gameId = GAME, buyIn = BUY_IN, unseated = [] } = {}) {
  await openGame([...seated, ...unseated], { gameId, buyIn });
  await escrow.lock(gameId, seated);
}

/** Funds wallets that have no ETH, and relays their deposits. */
export async function relayDeposits(wallets) {
  for (const wallet of wallets) {
    await usdc.mint(wallet, BUY_IN);
    await escrow.depositWithAuthorization(GAME, wallet, NEVER, await authorization(wallet));
  }
}

export const depositNonce = (gameId, address = escrow.target) =>
  ethers.keccak256(ethers.AbiCoder.defaultAbiCoder().encode(["address", "uint256"], [address, gameId]));

export function authorization(wallet, changes = {}) {
  const message = { from: wallet.address, to: escrow.target, value: BUY_IN, validAfter: 0, validBefore: NEVER };
  return signAuthorization(wallet, usdc, { ...message, nonce: depositNonce(GAME), ...changes });
}

export async function settlement(winners, gameId = GAME) {
  const { buyIn, seats } = await escrow.getGame(gameId);
  const fee = (buyIn * seats) / 10n;
  const addresses = winners.map(({ address }) => address);
  return { gameId, winners: addresses, prize: buyIn * seats - fee, fee, resultHash: RESULT_HASH };
}

export async function approval(winners, { gameId = GAME, signer = approver } = {}) {
  return signSettlement(signer, escrow, await settlement(winners, gameId));
}

export async function settle(winners, { gameId = GAME, signer = approver } = {}) {
  return escrow.settle(gameId, winners, RESULT_HASH, await approval(winners, { gameId, signer }));
}

/** A Return of one buy-in of USDC to Alice. */
export const mistake = (changes = {}) => ({
  transferHash: ethers.id("a plain transfer"),
  transferIndex: 2n,
  asset: usdc.target,
  wallet: alice.address,
  amount: BUY_IN,
  ...changes,
});

/** The arguments of a call to `returnTransfer`. */
export async function approvedReturn(message = mistake(), signer = approver) {
  return [...Object.values(message), await signReturn(signer, escrow, message)];
}

/** The arguments of a call to `rotate`. */
export async function rotation(nextOperator, nextApprover, { signers = [operator, approver], ...changes } = {}) {
  const keys = { operator: nextOperator.address, approver: nextApprover.address };
  const message = { ...keys, nonce: await escrow.rotationNonce(), deadline: NEVER, ...changes };
  const signatures = await Promise.all(signers.map((signer) => signRotation(signer, escrow, message)));
  return [message.operator, message.approver, message.deadline, ...signatures];
}

/** A way to bring GAME into each status. Alice and Bob have deposited, and sit where there are seats. */
const ROUTES = {
  None: [],
  Open: [() => openGame([alice, bob])],
  Locked: [() => lockGame([alice, bob])],
  Settled: [() => lockGame([alice, bob]), () => settle([alice])],
  Cancelled: [() => lockGame([alice, bob]), () => escrow.cancel(GAME)],
  Expired: [() => lockGame([alice, bob]), () => expire()],
};

export async function reach(status) {
  for (const step of ROUTES[status]) await step();
}

export const statusesBut = (...allowed) => Object.keys(Status).filter((status) => !allowed.includes(status));
