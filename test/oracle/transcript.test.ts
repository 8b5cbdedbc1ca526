import { createHash } from "node:crypto";
import { expect } from "chai";
import { id, ZeroHash } from "ethers";
import { transcriptMismatch } from "../../oracle/audit/transcript.ts";
import { hashIn } from "../../oracle/cli/hashes.ts";
import { gameIdOf } from "../../oracle/client/index.ts";

const digitsOf = (text) => createHash("sha256").update(text).digest("hex");
const mismatch = (given, signed) => transcriptMismatch(Buffer.from(given), `0x${digitsOf(signed)}`);

describe("a transcript", () => {
  const text = "ASH: e4\nZOË: e5\n";

  it("passes only as its exact bytes, and a refusal says when only the saving differs", () => {
    const savings = [text, text.replaceAll("\n", "\r\n"), text.trimEnd(), `\ufeff${text}`];
    for (const given of savings) {
      for (const signed of savings) {
        if (given === signed) expect(mismatch(given, signed)).to.equal(undefined);
        else expect(mismatch(given, signed)).to.match(/differs only in its line endings/);
      }
    }
    expect(mismatch(text.replace("e5", "e6"), text)).to.match(/Every byte counts/);
  });

  it("fails against a result that commits to none", () => {
    expect(transcriptMismatch(Buffer.from(text), ZeroHash)).to.match(/signed no transcript/);
  });

  it("has a hash that is read as tools print it, and never from a wrong length or from two", () => {
    const digits = digitsOf(text);
    const printed = [`0x${digits}`, digits, ` ${digits.toUpperCase()}\r\n`, `${digits}  a b.txt`, `${digits} *-`];
    for (const typed of printed) expect(hashIn(typed), typed).to.equal(`0x${digits}`);
    for (const typed of ["", digits.slice(1), `${digits}0`, `${digits} ${digits}`, `${digits}  a\n${digits}  b`])
      expect(hashIn(typed), typed).to.equal(undefined);
  });
});

it("a game's name gives one id however its accents are typed, and another in another case", () => {
  expect(gameIdOf("Finale de Zoe\u0308")).to.equal(BigInt(id("Finale de Zo\u00eb")));
  expect(gameIdOf("final")).to.not.equal(gameIdOf("Final"));
});
