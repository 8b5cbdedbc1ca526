// The tests' chain and its cast.
import { network } from "hardhat";

// A fixed gas limit spares an estimate for every transaction. Blocks share timestamps, as Base's do.
export const { ethers, networkHelpers } = await network.create({
  override: { gas: 16_000_000, allowBlocksWithSameTimestamp: true },
});
export const { time } = networkHelpers;
export const { chainId } = await ethers.provider.getNetwork();

export const ascending = (accounts) => accounts.toSorted((a, b) => (BigInt(a.address) < BigInt(b.address) ? -1 : 1));

const signers = await ethers.getSigners();
export const [deployer, operator, approver, feeRecipient, referee, stranger, newOperator, newApprover] = signers;
/** In ascending order of address, so that any of them in this order are a well-formed list of winners. */
export const players = ascending(signers.slice(8, 12));
export const [alice, bob, carol, dave] = players;

/** Further wallets, in ascending order. They have no ETH, and can only sign. */
export const crowd = (size) =>
  ascending(Array.from({ length: size }, (_, i) => new ethers.Wallet(ethers.id(`crowd ${i}`))));
