// What a call must do: revert with one error, or leave exactly these logs.
import { expect } from "chai";
import { escrow, usdc } from "./escrow.ts";

const plain = (value) =>
  Array.isArray(value) ? Array.from(value, plain) : `${value.target ?? value.address ?? value}`;

export const expectValues = (actual, expected) => expect(plain(actual)).to.deep.equal(plain(expected));

/** Every log of a transaction, the token's too, as `[name, ...arguments]`. */
export async function logsOf(transaction) {
  const { logs } = await (await transaction).wait();
  return logs.map((log) => {
    const { name, args } = (log.address === usdc.target ? usdc : escrow).interface.parseLog(log);
    return [name, ...args];
  });
}

/** The call leaves these logs in this order, then `Activity`, and no others. */
export async function expectLogs(transaction, ...expected) {
  const logs = await logsOf(transaction);
  expectValues(logs.slice(0, -1), expected);
  expect(logs.at(-1)[0]).to.equal("Activity");
}

const expectErrorOf = (contract, call, error, args) =>
  expect(call)
    .to.be.revertedWithCustomError(contract, error)
    .withArgs(...args);

export const expectError = (call, error, ...args) => expectErrorOf(escrow, call, error, args);
export const expectTokenError = (call, error, ...args) => expectErrorOf(usdc, call, error, args);

export async function expectBalances(...expected) {
  expectValues(
    await Promise.all(expected.map(async ([account]) => [account, await usdc.balanceOf(account)])),
    expected,
  );
}
