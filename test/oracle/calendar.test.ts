import { expect } from "chai";
import { parseSpan } from "../../oracle/reports/calendar.ts";

describe("a report's date", () => {
  const midnight = (day) => Date.parse(`${day}T00:00Z`) / 1000;

  for (const [text, first, next] of [
    ["2026", "2026-01-01", "2027-01-01"],
    ["2026-12", "2026-12-01", "2027-01-01"],
    ["2026-12-31", "2026-12-31", "2027-01-01"],
    ["2028/2/29", "2028-02-29", "2028-03-01"],
  ]) {
    it(`${text} lasts from ${first} until ${next}`, () =>
      expect(parseSpan(text)).to.deep.equal({ start: midnight(first), end: midnight(next) }));
  }

  it("must be in the calendar", () => {
    for (const text of ["2027-02-29", "2026-13", "2026-00", "2026-04-31", "2026-04-0"])
      expect(() => parseSpan(text), text).to.throw(RangeError, /no such date/);
  });

  it("must begin with the year", () => {
    for (const text of ["01/02/2026", "26-12-31", "20261231", ""])
      expect(() => parseSpan(text), text).to.throw(RangeError, /written as 2026-12-31/);
  });
});
