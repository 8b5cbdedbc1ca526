import { expect } from "chai";
import { MOST_IN_FLIGHT, Pace } from "../../oracle/feed/pace.ts";
import { retryAfterOf } from "../../oracle/feed/post.ts";

describe("Retry-After", () => {
  const now = Date.UTC(2026, 10, 6, 8, 0, 0);
  for (const [given, ms, date] of [
    ["120", 120_000],
    ["0.5", 500],
    ["Fri, 06 Nov 2026 08:02:00 GMT", 120_000],
    ["Friday, 06-Nov-26 08:02:00 GMT", 120_000],
    ["Fri Nov  6 08:02:00 2026", 120_000],
    ["Fri, 06 Nov 2026 07:02:00 GMT", 120_000, "Fri, 06 Nov 2026 07:00:00 GMT"],
    ["Fri, 06 Nov 2026 08:02:00 GMT", 120_000, "today"],
    ["Fri, 06 Nov 2026 07:02:00 GMT", 0],
    ["-5", 0],
    ["soon", 0],
    ["", 0],
  ]) {
    it(`"${given}"${date ? `, sent at "${date}",` : ""} is ${ms} ms`, () =>
      expect(retryAfterOf(new Headers({ "retry-after": given, ...(date && { date }) }), now)).to.equal(ms));
  }
});

describe("the pace of webhooks", () => {
  const answer = (status, retryAfterMs = 0) => ({ status, delivered: status === 204, retryAfterMs });
  function after(...answers) {
    const pace = new Pace();
    for (const one of answers) pace.heard(one, 0);
    return pace;
  }

  it("is not slowed by one delivery's failure", () => {
    const pace = after(answer(500), answer(404), answer(503, 60_000), answer(undefined));
    expect([pace.room(0, 0), pace.room(MOST_IN_FLIGHT, 0)]).to.deep.equal([MOST_IN_FLIGHT, 0]);
  });

  for (const status of [429, 502, 504]) {
    it(`after ${status} is a pause, and then a try each second even beside one that hangs`, () => {
      const pace = after(answer(status, 5_000));
      expect([pace.room(0, 4_999), pace.room(0, 5_000)]).to.deep.equal([0, 1]);
      pace.began(5_000);
      expect([pace.room(1, 5_999), pace.room(1, 6_000)]).to.deep.equal([0, 1]);
    });
  }

  it("is whole again after ten deliveries", () =>
    expect(after(answer(429), ...Array(10).fill(answer(204))).room(0, 1_000)).to.equal(MOST_IN_FLIGHT));

  it("pauses for an hour at most", () => expect(after(answer(429, Infinity)).room(0, 3_600_000)).to.equal(1));

  it("is nothing after 410", () => expect(after(answer(410), answer(204)).room(0, Infinity)).to.equal(0));
});
