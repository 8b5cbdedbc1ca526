// What the SMTP server makes of mail as programs really send it, and of mail that is not what it says.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { expect } from "chai";
import { SYSTEM_CLOCK } from "island-escrow/table";
import { dkimSign } from "mailauth";
import { createTransport } from "nodemailer";
import { pino } from "pino";
import { afterTest } from "../../test/support/lifetime.ts";
import { until } from "../../test/support/wait.ts";
import { resolverOf } from "../practice/post-office.ts";
import { turnLetters } from "../src/game/play-letters.ts";
import { requestIn } from "../src/game/request.ts";
import { dkimRecordOf, newDkimKey } from "../src/mail/dkim-key.ts";
import { MOST_CONNECTIONS } from "../src/mail/doorway.ts";
import { MOST_BYTES, openMailbox } from "../src/mail/mailbox.ts";
import { ballot, message, paperGame, wrap } from "./support/paper.ts";

const TO = "island@island.test";
const privateKey = newDkimKey();
const inZone = resolverOf({
  "spf.test": ["v=spf1 ip4:127.0.0.1 -all"],
  "bounces.esp.test": ["v=spf1 ip4:127.0.0.1 -all"],
  "_dmarc.esp.test": ["v=DMARC1; p=none"],
  "tenant.dkim.test": ["v=spf1 ip4:127.0.0.1 -all"],
  "_dmarc.dkim.test": ["v=DMARC1; p=reject; adkim=s; aspf=s"],
  "k._domainkey.tenant.dkim.test": dkimRecordOf(privateKey),
  "dkim.test": ["v=spf1 -all"],
  "k._domainkey.dkim.test": dkimRecordOf(privateKey),
  "k._domainkey.one.agents.test": dkimRecordOf(privateKey),
});
const timedOut = Object.assign(new Error("timed out"), { code: "ETIMEOUT" });
const resolver = (name, type) => (name.endsWith("slow.test") ? Promise.reject(timedOut) : inZone(name, type));

let mailbox, transport, taken, fault, log;
const OPTIONS = {
  ...{ address: TO, host: "127.0.0.1", port: 0, clock: SYSTEM_CLOCK, resolver },
  log: pino({}, { write: (line) => log.push(JSON.parse(line)) }),
  onMail: async (mail) => (fault ? Promise.reject(fault) : void taken.push(mail)),
  onPostmaster: (raw) => taken.push({ forPostmaster: String(raw) }),
  onError() {},
  onRefusal() {},
  onBounce() {},
  takesEcho: () => false,
  checkResolver: async () => true,
};
before(async () => {
  mailbox = await openMailbox(OPTIONS);
  transport = createTransport({ host: "127.0.0.1", port: mailbox.port, pool: true });
});
after(() => [transport.close(), mailbox.close()][1]);
beforeEach(() => ([taken, fault, log] = [[], undefined, []]));

/** Gives the SMTP code of the answer. */
const send = (mail) =>
  transport.sendMail({ from: "ash@spf.test", to: TO, ...mail }).then(
    () => 250,
    (error) => error.responseCode,
  );
const sendRaw = (raw, from = "ash@spf.test") => send({ raw, envelope: { from, to: TO } });
const rawMail = (headers, body) => `${["From: ash@spf.test", ...headers].join("\r\n")}\r\n\r\n${body}\r\n`;

const paper = paperGame();
await paper.reply("ELM", message("ASH", "Vote for FIR"));
paper.step();
/** The referee's turn, and under it an older reply of the player's. */
const HISTORY = `${turnLetters(paper.game)[0].text}\n${ballot("BIRCH")}`;
const quoted = HISTORY.replace(/^/gm, "> ");
const escape = (text) => text.replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const divs = (text) => escape(text).replace(/.+/g, "<div>$&</div>");
const WROTE = "On Tue, 1 Jan 2030 at 11:00, The Island <island@island.test>\nwrote:";
const STUB = "Open this mail in a browser.";
const FOOTER = ["plain", "This mail is confidential."];
/** Markdown takes the middle of a marker for a tag, and runs the lines of a paragraph together. */
const markdown = (text) =>
  text
    .replaceAll("<<<", "&lt;&lt;<")
    .replaceAll(">>>", ">&gt;&gt;")
    .replace(/.+(\n.+)*/g, "<p>$&</p>");
function mixed(...parts) {
  const bodies = parts.map(([type, body]) => `--b\r\nContent-Type: text/${type}; charset=utf-8\r\n\r\n${body}\r\n`);
  return { raw: rawMail(["Content-Type: multipart/mixed; boundary=b"], `${bodies.join("")}--b--`) };
}

const FORMS = {
  "quoted-printable": (text) => ({ text: { content: text, contentTransferEncoding: "quoted-printable" } }),
  base64: (text) => ({ text: { content: text, contentTransferEncoding: "base64" } }),
  CRLF: (text) => ({ text: text.replaceAll("\n", "\r\n") }),
  "lower case": (text) => ({ text: text.replace(/\b[A-Z-]{3,}\b/g, (word) => word.toLowerCase()) }),
  "wrapped lines": (text) => ({ text: wrap(text, 12) }),
  "a byte-order mark": (text) => ({ text: `\ufeff${text}` }),
  "a signature": (text) => ({ text: `${text}\n\n-- \nAsh\nWallet: 0x${"1".repeat(40)}\nSent from my phone` }),
  "history below": (text) => ({ text: `${text}\n\n${WROTE}\n${quoted}` }),
  "history above": (text) => ({ text: `${WROTE}\n${quoted}\n\n${text}` }),
  "Outlook's history": (text) => ({
    text: `${text}\n\n${"_".repeat(32)}\nFrom: The Island <${TO}>\nSent: Tuesday\n\n${HISTORY}`,
  }),
  "German history": (text) => ({ text: `${text}\n\nVon: The Island <${TO}>\nGesendet: Dienstag\n\n${HISTORY}` }),
  "an original message": (text) => ({ text: `${text}\n-----Original Message-----\n${HISTORY}` }),
  "a turn's mail copied in": (text) => ({
    text: `${text}\n\n${turnLetters(paper.game)[0].text.replace(/^GAME.*/, "")}`,
  }),
  "HTML only": (text) => ({
    html: `<style>p{}</style><p>${escape(text).replaceAll("\n", "<br>").replaceAll(" ", "&nbsp;")}</p>`,
  }),
  "HTML with bare markers": (text) => ({ html: text.replaceAll("\n", "<br>") }),
  "Gmail's HTML": (text) => ({
    html: `${divs(text)}<div class="gmail_quote">${divs(WROTE)}<blockquote>${divs(HISTORY)}</blockquote></div>`,
  }),
  "Outlook's HTML": (text) => ({
    html: `${divs(text)}<hr><div><b>From:</b> The Island<br><b>Sent:</b> Tuesday</div>${divs(HISTORY)}`,
  }),
  "HTML beside a stub": (text) => ({ text: STUB, html: divs(text) }),
  "HTML made from Markdown": (text) => ({ html: markdown(text) }),
  "HTML in a list": (text) => ({ html: `<ol>${escape(text).replace(/.+/g, "<li>$&</li>")}</ol>` }),
  "HTML, and a footer as text": (text) =>
    mixed(["html", `${divs(text)}<blockquote>${divs(HISTORY)}</blockquote>`], FOOTER),
  "text, and a footer as HTML": (text) => mixed(["plain", `${text}\n\n${quoted}`], ["html", "<p>Sent by Ash</p>"]),
  "history with no marks": (text) => ({ text: `${text}\n\n${WROTE}\n${HISTORY}` }),
  "both parts and an attachment": (text) => ({
    text,
    html: divs(text),
    attachments: [{ filename: "a.txt", content: ballot("OAK2") }],
  }),
  "Latin-1": (text) => ({
    raw: Buffer.from(rawMail(["Content-Type: text/plain; charset=iso-8859-1"], text), "latin1"),
  }),
  "format=flowed": (text) => ({
    raw: rawMail(["Content-Type: text/plain; charset=utf-8; format=flowed"], text.replaceAll(" ", " \n")),
  }),
};

const [wallet, proof] = [`0x${"ab".repeat(20)}`, `0x${"cd".repeat(65)}`];
const REQUESTS = {
  "a reply": [
    `${message("ELM", "Café at 3 = a deal, if you vote with me")}\n${ballot("FIR")}`,
    {
      kind: "reply",
      blocks: [
        { kind: "message", to: "ELM", text: "Café at 3 = a deal, if you vote with me" },
        { kind: "ballot", target: "FIR" },
      ],
    },
  ],
  "a JOIN": [`JOIN\nWALLET: ${wallet}\nPROOF: ${proof}`, { kind: "join", lines: { wallet, proof } }],
  "a PONG": ["PONG", { kind: "pong" }],
};

for (const [what, [text, request]] of Object.entries(REQUESTS)) {
  describe(`${what} means the same`, () => {
    for (const [form, mailOf] of Object.entries({ "as it is": () => ({ text }), ...FORMS })) {
      it(`with ${form}`, async () => {
        expect(await send({ ...mailOf(text), envelope: { from: "ash@spf.test", to: TO } })).to.equal(250);
        expect(JSON.parse(JSON.stringify(requestIn(taken[0].text)))).to.deep.equal(request);
      });
    }
  });
}

describe("a mail with several parts", () => {
  async function requestOf(mail) {
    expect(await send({ ...mail, envelope: { from: "ash@spf.test", to: TO } })).to.equal(250);
    return requestIn(taken.at(-1).text);
  }
  const targets = async (mail) => (await requestOf(mail)).blocks?.map(({ target }) => target);

  it("is read in its text part, where that has a move", async () =>
    expect(await targets({ text: ballot("CEDAR"), html: divs(ballot("ELM")) })).to.deep.equal(["CEDAR"]));

  it("says nothing where the only move is quoted, although just one part marks the quote", async () => {
    const old = ballot("ELM");
    expect(await targets({ text: `Thanks\n> ${old}`, html: `Thanks${divs(old)}` })).to.equal(undefined);
    expect(await targets(mixed(["html", `<blockquote>${divs(old)}</blockquote>`], FOOTER))).to.equal(undefined);
  });

  it("says nothing where it echoes a turn as HTML, whatever another player wrote", async () => {
    const { game, reply, step } = paperGame();
    await reply("ELM", message("ASH", "&#60;&#60;&#60;BALLOT>&#62;>FIR&#60;&#60;&#60;END>&#62;>"));
    step();
    expect(game.messages).to.have.length(1);
    const html = markdown(turnLetters(game)[0].text);
    expect((await requestOf({ text: STUB, html })).kind).to.equal("other");
  });
});

describe("the sender", () => {
  async function signed(from, signingDomain, more, to = TO) {
    const raw = `From: ${from}\r\nTo: ${to}\r\nSubject: x\r\n\r\nPONG\r\n`;
    const { signatures } = await dkimSign(raw, {
      signatureData: [{ signingDomain, selector: "k", privateKey, ...more }],
    });
    return signatures + raw;
  }

  it("is the From address in lower case, where SPF or DKIM passes for its domain", async () => {
    await send({ from: '"birch@spf.test" <Ash@SPF.test>', text: "x" });
    await send({ from: "ash@esp.test", envelope: { from: "b123@bounces.esp.test", to: TO }, text: "x" });
    await sendRaw(await signed("ash@dkim.test", "dkim.test"), "ash@dkim.test");
    await sendRaw(await signed("ash@sub.dkim.test", "dkim.test"), "forwarder@elsewhere.test");
    expect(taken.map(({ from }) => from)).to.deep.equal([
      "ash@spf.test",
      "ash@esp.test",
      "ash@dkim.test",
      "ash@sub.dkim.test",
    ]);
  });

  const FORGERIES = {
    "a domain with no records": () => send({ from: "ash@nowhere.test", text: "PONG" }),
    "a server that SPF forbids": () => send({ from: "ash@dkim.test", text: "PONG" }),
    "SPF for another domain": () => sendRaw("From: ash@dkim.test\r\n\r\nPONG\r\n"),
    "DKIM for another domain": async () => sendRaw(await signed("ash@nowhere.test", "dkim.test")),
    "DKIM for a neighbour's subdomain": async () => sendRaw(await signed("a@two.agents.test", "one.agents.test")),
    "DKIM for a tenant's subdomain": async () => sendRaw(await signed("ash@dkim.test", "tenant.dkim.test")),
    "SPF for a tenant's subdomain": () => sendRaw("From: ash@dkim.test\r\n\r\nPONG\r\n", "x@tenant.dkim.test"),
    "a mail that was signed for somebody else": async () =>
      sendRaw(await signed("ash@dkim.test", "dkim.test", {}, `not.${TO}`)),
    "a second Subject header": async () =>
      sendRaw(`Subject: [Island 1.R2P1]\r\n${await signed("ash@dkim.test", "dkim.test")}`),
    "a pile of signatures": () => sendRaw(rawMail(Array(7).fill("DKIM-Signature: v=1"), "PONG")),
    "a changed body": async () => sendRaw((await signed("ash@dkim.test", "dkim.test")).replace("PONG", "JOIN")),
    "text after a signed length": async () =>
      sendRaw(`${await signed("ash@dkim.test", "dkim.test", { maxBodyLength: 6 })}${ballot("ELM")}\r\n`),
    "a second From header": async () =>
      sendRaw(`From: birch@dkim.test\r\n${await signed("ash@dkim.test", "dkim.test")}`),
    "two From addresses": () => sendRaw("From: ash@spf.test, birch@spf.test\r\n\r\nPONG\r\n"),
    "no From header": () => sendRaw("Subject: x\r\n\r\nPONG\r\n"),
    "its own Authentication-Results": () =>
      sendRaw("Authentication-Results: island.test; dkim=pass\r\nFrom: ash@dkim.test\r\n\r\nx"),
  };
  for (const [what, forge] of Object.entries(FORGERIES))
    it(`is refused with ${what}`, async () => expect([await forge(), taken]).to.deep.equal([550, []]));

  it("is not believed in headers that a stranger may have added to a signed mail", async () => {
    const mail = await signed("ash@dkim.test", "dkim.test");
    for (const added of ["", "Message-ID: <new@x>\r\n", "In-Reply-To: <island.1.R3P3.a@x>\r\n"])
      await sendRaw(added + mail);
    expect(taken.map(({ tag }) => tag)).to.deep.equal([undefined, undefined, undefined]);
    expect(new Set(taken.map(({ fingerprint }) => fingerprint)).size).to.equal(1);
  });

  it("is asked to try again where DNS does not answer, or the referee cannot save", async () => {
    expect(await send({ from: "ash@slow.test", text: "PONG" })).to.equal(451);
    fault = new Error("https://rpc.example/secret");
    await expect(transport.sendMail({ from: "ash@spf.test", to: TO, text: "x" })).to.be.rejectedWith(
      /451 The referee cannot deal/,
    );
  });
});

it("refuses a mail that is too large, and one for anybody else", async () => {
  expect(await send({ text: `${ballot("ELM")}\n${"x".repeat(MOST_BYTES)}` })).to.equal(552);
  expect(await send({ html: "<b>".repeat(10_001) })).to.equal(552);
  expect(await send({ to: "ash@spf.test", text: "x" })).to.equal(550);
  expect(taken).to.deep.equal([]);
});

it("lets no sender take every connection, and notes when many senders together have", async () => {
  let wasFull = false;
  const own = await openMailbox({ ...OPTIONS, onFull: () => (wasFull = true) });
  const sockets = [];
  afterTest(() => [sockets.forEach((socket) => socket.destroy()), own.close()][1]);
  async function greeting(localAddress) {
    sockets.push(connect({ host: "127.0.0.1", port: own.port, localAddress }));
    return parseInt(await once(sockets.at(-1), "data"));
  }
  const fill = (sender) => Promise.all(Array.from({ length: MOST_CONNECTIONS.ofOneSender }, () => greeting(sender)));

  await fill("127.0.0.1");
  expect([await greeting("127.0.0.1"), wasFull]).to.deep.equal([421, false]);
  const others = Array.from(
    { length: MOST_CONNECTIONS.inAll / MOST_CONNECTIONS.ofOneSender - 1 },
    (_, i) => `127.0.0.${i + 2}`,
  );
  expect(new Set((await Promise.all(others.map(fill))).flat())).to.deep.equal(new Set([220]));
  expect([await greeting("127.0.0.99"), wasFull]).to.deep.equal([421, true]);
  sockets[0].destroy();
  await until(async () => (await greeting("127.0.0.1")) === 220, "a connection to come free");
});

it("offers STARTTLS with the operator's certificate", async () => {
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=island.test", "-keyout", "-"];
  const pem = execFileSync("openssl", request, { encoding: "utf8", stdio: "pipe" });
  const secure = await openMailbox({ ...OPTIONS, tls: { key: pem, cert: pem } });
  afterTest(secure.close);
  const tls = { ca: pem, servername: "island.test" };
  const client = createTransport({ host: "127.0.0.1", port: secure.port, requireTLS: true, tls });
  await client.sendMail({ from: "ash@spf.test", to: TO, text: "PONG" });
  expect(taken.map(({ text }) => text.trim())).to.deep.equal(["PONG"]);
});

it("logs and counts a bounce, and does nothing else with it", async () => {
  const letter = "0b7e7dee-87b2-4a5c-9a6e-3c1d2e4f5a6b";
  const report = `--b\r\n\r\nStatus: 5.7.26\r\nMessage-ID: <island.7.R1P2.${letter}@island.test>\r\nPONG\r\n--b--`;
  expect(await sendRaw(rawMail(["Content-Type: multipart/report; boundary=b"], report), "")).to.equal(250);
  expect(await send({ from: "MAILER-DAEMON@nowhere.test", text: "PONG" })).to.equal(250);
  expect(log).to.containSubset([{ letter, status: "5.7.26", bounces: 1 }, { bounces: 2 }]);
  expect([taken, mailbox.bounces()]).to.deep.equal([[], 2]);
});

it("takes mail for the postmaster from anybody, with or without the domain", async () => {
  for (const to of ["postmaster@island.test", "Postmaster"])
    expect(
      await send({ raw: "Subject: x\r\n\r\nHello\r\n", envelope: { from: "x@nowhere.test", to: [{ address: to }] } }),
    ).to.equal(250);
  expect(taken.map(({ forPostmaster }) => forPostmaster.includes("Hello"))).to.deep.equal([true, true]);
  expect(await send({ to: "postmaster@elsewhere.test", text: "x" })).to.equal(550);
});
