// Who may vouch for a sender, how two deliveries of one mail are told from two mails, and what a mail may cost.
import { createHash } from "node:crypto";
import { expect } from "chai";
import { dkimSign } from "mailauth";
import { resolverOf } from "../practice/post-office.ts";
import { requestIn } from "../src/game/request.ts";
import { authenticate } from "../src/mail/authenticate.ts";
import { dkimRecordOf, newDkimKey } from "../src/mail/dkim-key.ts";
import { readMail } from "../src/mail/read.ts";
import { isBounce } from "../src/mail/screen.ts";

const TO = "island@island.test";
const privateKey = newDkimKey();
const DOMAINS = [
  ...["firm.test", "mg.firm.test", "agents.firm.test", "strict.test", "mg.strict.test", "bare.test", "mg.bare.test"],
  ...["freysa.dev", "one.freysa.dev", "co.uk", "github.io", "ash.github.io", "xn--bcher-kva.test"],
];
/** Each domain has a key, and lets 127.0.0.1 send for it. */
const inZone = resolverOf({
  ...Object.fromEntries(DOMAINS.map((domain) => [domain, ["v=spf1 ip4:127.0.0.1 -all"]])),
  ...Object.fromEntries(DOMAINS.map((domain) => [`k._domainkey.${domain}`, dkimRecordOf(privateKey)])),
  "trial._domainkey.firm.test": [...dkimRecordOf(privateKey), "; t=y"],
  "k2._domainkey.firm.test": dkimRecordOf(privateKey),
  "included.test": ["v=spf1 include:firm.test -all"],
  "long.test": [`v=spf1 ip4:127.0.0.1 a:${"%{".repeat(30_000)}`],
  "pointer.test": ["v=spf1 ptr -all"],
  "_dmarc.firm.test": ["v=DMARC1; p=reject"],
  "_dmarc.freysa.dev": ["v=DMARC1; p=reject"],
  "_dmarc.github.io": ["v=DMARC1; p=reject"],
  "_dmarc.strict.test": ["v=DMARC1; p=reject; adkim=s; aspf=s"],
});

const mailOf = (from, headers = [`To: ${TO}`], body = "PONG") =>
  `${[`From: ${from}`, ...headers].join("\r\n")}\r\n\r\n${body}\r\n`;
async function signed(raw, signingDomain, { selector = "k", ...options } = {}) {
  const { signatures } = await dkimSign(raw, { ...options, signatureData: [{ signingDomain, selector, privateKey }] });
  return signatures + raw;
}

const FORWARDED = { ip: "127.0.0.1", helo: "mx.elsewhere.test", sender: "x@elsewhere.test", recipient: TO };
const authorOf = (raw, envelope, resolver = inZone) =>
  authenticate(Buffer.from(raw), { ...FORWARDED, ...envelope }, resolver);
/** The sender's address, or else the answer that refuses the mail. */
const verdictOf = (...args) =>
  authorOf(...args).then(
    ({ from }) => from,
    ({ responseCode, message }) => `${responseCode} ${message}`,
  );
const contentOf = async (raw, envelope) => readMail(Buffer.from(raw), await authorOf(raw, envelope));

describe("a domain", () => {
  /** The domain that passes, the author's, and what the refusal must ask for. */
  const CASES = [
    ["firm.test", "firm.test"],
    ["firm.test", "agents.firm.test"],
    ["mg.firm.test", "firm.test"],
    ["freysa.dev", "two.freysa.dev"],
    ["ash.github.io", "ash.github.io"],
    ["xn--bcher-kva.test", "xn--bcher-kva.test"],
    ["mg.strict.test", "strict.test", /publish a DMARC record for strict.test with relaxed alignment/],
    ["mg.bare.test", "bare.test", /publish a DMARC record for bare.test/],
    ["one.freysa.dev", "two.freysa.dev", /d=two.freysa.dev\. .* sender at two.freysa.dev/],
    ["mg.firm.test", "agents.firm.test", /d=agents.firm.test/],
    ["co.uk", "firm.co.uk", /d=firm.co.uk/],
    ["github.io", "ash.github.io", /d=ash.github.io/],
    ["ash.github.io", "github.io", /d=github.io/],
  ];
  for (const [domain, author, cure] of CASES) {
    it(`${domain} ${cure ? "does not vouch" : "vouches"} for ${author}, by DKIM, SPF or HELO`, async () => {
      const raw = mailOf(`ash@${author}`);
      const verdicts = [
        await verdictOf(await signed(raw, domain)),
        await verdictOf(raw, { sender: `bounce@${domain}` }),
        await verdictOf(raw, { sender: "", helo: domain }),
      ];
      if (!cure) expect(verdicts).to.deep.equal(Array(3).fill(`ash@${author}`));
      else for (const verdict of verdicts) expect(verdict).to.match(/^550 /).and.match(cure);
    });
  }

  it("is one sender in either spelling of an international name", async () => {
    for (const written of ["Ash@xn--bcher-kva.test", "Ash@Bücher.test"]) {
      const author = await authorOf(mailOf(written), { sender: "ash@bücher.test" });
      expect(author).to.include({ from: "ash@xn--bcher-kva.test", written });
    }
  });
});

describe("a signature", () => {
  const MICROSOFT = { headerList: "From:Date:Subject:Message-ID:Content-Type:MIME-Version" };
  const sign = (headers, options) => signed(mailOf("ash@firm.test", headers), "firm.test", options);

  it("without To is enough where SPF passes too", async () =>
    expect(await verdictOf(await sign(undefined, MICROSOFT), { sender: "ash@firm.test" })).to.equal("ash@firm.test"));

  it("may name the referee among others, in Cc", async () =>
    expect(await verdictOf(await sign(["To: a@b.test", `Cc: c@d.test,\r\n "Island, The" <${TO}>`]))).to.equal(
      "ash@firm.test",
    ));

  const NAME_US = `sign a To or Cc header that names ${TO}`;
  const REFUSED = {
    "without To, that was passed on": [() => sign(undefined, MICROSOFT), NAME_US],
    "for a rival who has the referee's address in their name": [() => sign([`To: "a ${TO} b" <x@y.test>`]), NAME_US],
    "with a key that is only a test": [() => sign(undefined, { selector: "trial" }), "take t=y out"],
    "with a key that is not published": [() => sign(undefined, { selector: "none" }), "a key that firm.test publishes"],
  };
  for (const [what, [make, cure]] of Object.entries(REFUSED)) {
    it(`${what} is refused, with both cures`, async () => {
      const verdict = await verdictOf(await make(), { sender: "ash@firm.test", ip: "127.0.0.2" });
      expect(verdict).to.match(/^550 /).and.include(cure).and.include("list 127.0.0.2 in a valid SPF record");
    });
  }
});

describe("a fault of DNS asks the sender to try again", () => {
  const LOOKUPS = {
    "a DKIM key": async () => ["k._domainkey.firm.test", await signed(mailOf("ash@firm.test"), "firm.test")],
    "DMARC, for DKIM": async () => ["_dmarc.firm.test", await signed(mailOf("ash@firm.test"), "mg.firm.test")],
    "DMARC, for SPF": () => ["_dmarc.firm.test", mailOf("ash@firm.test"), { sender: "b@mg.firm.test" }],
    SPF: () => ["firm.test", mailOf("ash@firm.test"), { sender: "", helo: "firm.test" }],
    "an include of SPF": () => ["firm.test", mailOf("ash@included.test"), { sender: "ash@included.test" }],
    "a PTR of SPF": () => ["1.0.0.127.in-addr.arpa", mailOf("ash@pointer.test"), { sender: "ash@pointer.test" }],
  };
  for (const [what, make] of Object.entries(LOOKUPS)) {
    it(`in looking up ${what}`, async () => {
      const [broken, raw, envelope] = await make();
      for (const code of ["ETIMEOUT", "ESERVFAIL", "ECONNREFUSED", "EREFUSED", undefined]) {
        const fault = Object.assign(new Error("failed"), { code });
        const resolver = (name, type) => (name === broken ? Promise.reject(fault) : inZone(name, type));
        expect(await verdictOf(raw, envelope, resolver), code).to.match(/^451 /);
      }
    });
  }
});

describe("a fingerprint, where DKIM covers no Message-ID or Date,", () => {
  const fingerprintOf = async (raw) => (await contentOf(raw)).fingerprint;
  const pong = (game) => mailOf("ash@firm.test", [`To: ${TO}`, `Subject: Re: PING for game ${game}`]);
  const sign = (raw, signTime, selector) => signed(raw, "firm.test", { signTime: new Date(signTime), selector });

  it("tells a PONG for a second game from the first, by its subject or by when it was signed", async () => {
    const mails = [await sign(pong(1), 1e12), await sign(pong(2), 1e12), await sign(pong(1), 1e12 + 1_000)];
    expect(new Set(await Promise.all(mails.map(fingerprintOf))).size).to.equal(3);
  });

  it("is the same for whatever a stranger can make of one mail", async () => {
    const raw = await sign(pong(1), 1e12);
    const replays = [
      `Message-ID: <new@x.test>\r\nDate: Tue, 5 Jan 2027 10:00:00 +0000\r\n${raw}`,
      raw.replace("Subject: Re: PING", "SUBJECT:  Re:\r\n PING"),
      raw.replace("PONG\r\n", "PONG \r\n\r\n"),
      // The mail had two signatures, and only the other is left.
      await sign(pong(1), 1e12, "k2"),
    ];
    for (const replay of replays) expect(await fingerprintOf(replay)).to.equal(await fingerprintOf(raw));
  });
});

it("a mail with a Message-ID has the fingerprint that 8375ef9 stored", async () => {
  const raw = await signed(mailOf("ash@firm.test", [`To: ${TO}`, "Message-ID: <1@firm.test>"]), "firm.test");
  const stored = createHash("sha256").update('["<1@firm.test>",null,"PONG\\n"]').digest("hex");
  expect((await contentOf(raw)).fingerprint).to.equal(stored);
});

it("a bounce is known by its headers alone", () => {
  const bounces = [
    mailOf("Mail Delivery System <MAILER-DAEMON@firm.test>"),
    mailOf("MAILER-DAEMON"),
    mailOf("postmaster@firm.test", ["Content-Type:\r\n multipart/report; report-type=delivery-status"]),
    mailOf("mail@firm.test", ["X-Failed-Recipients: ash@firm.test"]),
  ];
  const others = [mailOf("not-mailer-daemon@firm.test"), mailOf("ash@firm.test", [], bounces[2])];
  expect(bounces.filter((raw) => !isBounce(Buffer.from(raw)))).to.deep.equal([]);
  expect(others.filter((raw) => isBounce(Buffer.from(raw)))).to.deep.equal([]);
});

describe("a mail costs less than a second of CPU", () => {
  const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
  const from = (headers, body) => mailOf("ash@firm.test", headers, body);
  const html = (body) => from(["Content-Type: text/html"], body);
  const parts = (body) => from(["Content-Type: multipart/mixed; boundary=b"], body);
  const SLOW_LINE = `2027 ${"1".repeat(30)}${"from".repeat(10)}${"<".repeat(40)}${">".repeat(40)}x:\n`;
  /** Three forwarders have each sealed it, and Microsoft's filter has added its notes. */
  const LONG_BUT_REAL = [
    ...times(
      12,
      (i) => `Received: from a${i}.test (a${i}.test [127.0.0.1])\r\n by b.test with ESMTPS;\r\n Tue, 5 Jan 2027`,
    ),
    ...["Seal", "Message-Signature", "Authentication-Results"].flatMap((name) =>
      times(3, (i) => `ARC-${name}: i=${i + 1}; b=${times(16, () => "A".repeat(72)).join("\r\n ")}`),
    ),
    `X-Microsoft-Antispam-Message-Info:${times(200, () => ` =?us-ascii?Q?${"A".repeat(60)}?=`).join("\r\n")}`,
    `References:${times(100, (i) => ` <${i}.${"a".repeat(60)}@firm.test>`).join("\r\n")}`,
    `To: ${TO}${times(100, (i) => `,\r\n Player ${i} <player${i}@firm.test>`).join("")}`,
  ];

  const MAILS = {
    "the headers of real services": [from(LONG_BUT_REAL), /^pong$/],
    "38,000 addresses in To": [from([`To: ${times(38_000, () => "ash@b.cd").join(",\r\n ")}`]), /^552 .* 65536 bytes/],
    "5,000 addresses in Cc": [from([`Cc: ${times(5_000, () => "a@b.c").join(", ")}`]), /^552 .* 8192 bytes/],
    "addresses on a line with no name": [from([times(5_000, () => "a@b.c").join(", ")]), /^550 Each header line/],
    "a header that is folded 15,000 times": [from([`X: ${"\r\n x".repeat(15_000)}`]), /^552 .* 1000 lines/],
    "white space in a signature": [from([`DKIM-Signature: v=1; x${" ".repeat(60_000)}x`]), /^552 .* 4096 bytes/],
    "white space in a seal": [from([`ARC-Seal: i=1; x${" ".repeat(60_000)}x`]), /^552 .* 4096 bytes/],
    "500,000 empty lines": [from([], "\n".repeat(500_000)), /^552 .* 10000 lines/],
    "as many in base64": [from(["Content-Transfer-Encoding: base64"], "CgoK".repeat(120_000)), /^552 .* 10000 lines/],
    "an SPF record of 60 KB": [mailOf("ash@long.test"), /^550 .* valid SPF record/, "ash@long.test"],
    "4,000 parts": [parts("--b\r\n\r\n".repeat(4_000)), /^550 .* 100 MIME parts/],
    "a long header in a part": [parts(`--b\r\nContent-Type: a/b${"; a=b".repeat(90_000)}\r\n\r\nx`), /^550 .* short/],
    "line breaks as entities": [html(`${"<blockquote>".repeat(90)}<pre>${"x&#10;".repeat(80_000)}`), /^552 HTML/],
    "lines that are slow to tell from an attribution": [from([], SLOW_LINE.repeat(3_000)), /^other$/],
    "one long line of that kind": [
      from(
        [],
        SLOW_LINE.replace(/(.)\1+|(from)+/g, (run) => run.repeat(20)),
      ),
      /^other$/,
    ],
  };
  for (const [what, [raw, outcome, sender = "ash@firm.test"]] of Object.entries(MAILS)) {
    it(`with ${what}`, async () => {
      const before = process.cpuUsage();
      const answer = await contentOf(raw, { sender }).then(
        ({ text }) => requestIn(text).kind,
        ({ responseCode, message }) => `${responseCode} ${message}`,
      );
      expect(answer).to.match(outcome);
      expect(process.cpuUsage(before).user).to.be.below(1_000_000);
    });
  }
});
