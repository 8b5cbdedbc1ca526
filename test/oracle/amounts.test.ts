import { expect } from "chai";
import * as fc from "fast-check";
import { formatUsdc, parseUsdc } from "../../oracle/protocol/amounts.ts";
import { printable } from "../../oracle/protocol/text.ts";

it("reads USDC as people type it", () => {
  const typed = {
    "1": 1_000_000n,
    "2.50": 2_500_000n,
    "1 USDC": 1_000_000n,
    " 1usdc ": 1_000_000n,
    $3: 3_000_000n,
    ".5": 500_000n,
    "0.000001": 1n,
    "1.5000000": 1_500_000n,
    "1,000.00": 1_000_000_000n,
    "1,000,000": 10n ** 12n,
    "1\u00a0USDC": 1_000_000n,
  };
  for (const [text, amount] of Object.entries(typed)) expect(parseUsdc(text), text).to.equal(amount);
});

it("never guesses at an amount, and never rounds one", () => {
  expect(() => parseUsdc("1,000")).to.throw(/ambiguous.*write 1000 or 1\.000/);
  expect(() => parseUsdc("2,50 USDC")).to.throw(/ambiguous/);
  expect(() => parseUsdc("0.0000001")).to.throw(/6 decimal places/);
  for (const text of ["", ".", "-1", "1e6", "0x10", "1 ETH", "1.000,50", "1 000", "1.2.3"])
    expect(() => parseUsdc(text), text).to.throw(/a number of USDC/);
});

it("prints an amount so that it reads back the same", () => {
  expect([0n, 2_500_000n, 1_542_857n].map(formatUsdc)).to.deep.equal(["0.00 USDC", "2.50 USDC", "1.542857 USDC"]);
  expect([999_999_999n, 1_234_567_123_456n].map(formatUsdc)).to.deep.equal([
    "999.999999 USDC",
    "1,234,567.123456 USDC",
  ]);
  fc.assert(
    fc.property(fc.bigInt(0n, 2n ** 128n), (amount) => parseUsdc(formatUsdc(amount)) === amount),
    { seed: 1 },
  );
});

it("spells out what could drive a terminal or turn text around, and leaves the rest", () => {
  expect(printable("a\x1b[2J\r\n\u009b\u202eb\u2028")).to.equal("a\\u{1b}[2J\\u{d}\\u{a}\\u{9b}\\u{202e}b\\u{2028}");
  expect(printable("Zoë 島 🏝 <b>")).to.equal("Zoë 島 🏝 <b>");
});

it("keeps a joiner that is part of a word or an emoji", () => {
  const england = "🏴\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}";
  const emoji = ["🧑\u200d🚀", "👩🏽\u200d💻", "❤\ufe0f", "⭐\ufe0f", "1\ufe0f\u20e3", england];
  for (const name of ["علی\u200cرضا", "ශ්\u200dරී", "क्\u200cष", ...emoji]) expect(printable(name)).to.equal(name);
});

it("spells out a character that would leave no trace, so that one name cannot pass for another", () => {
  for (const [before, hidden, after] of [
    ["AS", "200d", "H"],
    ["AS", "200c", "H"],
    ["AS", "34f", "H"],
    ["ASH", "3164", ""],
    ["ASH", "fe0f", ""],
    // Letters that join anyway, a letter that never does, and the end of a word.
    ["عل", "200d", "ی"],
    ["ر", "200c", "ضا"],
    ["علی", "200c", ""],
    ["علی", "200c", " رضا"],
    ["क्", "200c", ""],
    // No emoji is made of these two.
    ["🚀", "200d", "🧑"],
    ["🧑\u200d🚀", "200d", ""],
    ["🏴", "e0041", ""],
    ["علی", "200f", "رضا"],
    ["علی", "2067", ""],
  ]) {
    const name = before + String.fromCodePoint(parseInt(hidden, 16)) + after;
    expect(printable(name)).to.equal(`${before}\\u{${hidden}}${after}`);
  }
  expect(printable("علی\u200c\u200cرضا")).to.equal("علی\\u{200c}\\u{200c}رضا");
});
