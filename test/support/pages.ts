import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { addWallet } from "./browser-wallet.ts";
import { ROOT } from "./files.ts";
import { afterTest } from "./lifetime.ts";
import { until } from "./wait.ts";

const PHONE = { width: 360, height: 720 };
const AXE = readFileSync(join(ROOT, "node_modules/axe-core/axe.min.js"), "utf8");

/** Opens `url` on a phone, with a wallet if there is a `key`. The test fails on any error or breach of the policy. */
export async function openPage(browser, url, chain, key, prepare = async () => {}) {
  const page = await browser.newPage({ viewport: PHONE, permissions: ["clipboard-read", "clipboard-write"] });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  afterTest(async () => {
    await page.close();
    expect(faults).to.deep.equal([]);
  });
  const wallet = key && (await addWallet(page, chain, key));
  await prepare(page);
  const response = await page.goto(url);

  const button = (name) => page.getByRole("button", { name, exact: typeof name === "string" });
  const text = () => page.locator("main").innerText();
  const explained = (waiting) =>
    waiting.catch(async (error) => {
      throw new Error(`${error.message}\nThe page says:\n${await page.locator("body").innerText()}`);
    });
  const sees = (words) => explained(page.getByText(words).first().waitFor());
  const losesSightOf = (words) => explained(page.getByText(words).first().waitFor({ state: "hidden" }));
  return {
    page,
    wallet,
    response,
    button,
    text,
    sees,
    losesSightOf,
    /** Money can show as moved before the page has done with it. Until then, no button works. */
    seesAtRest: (words) => sees(words).then(() => losesSightOf("Working…")),
    connect: () => button("Connect Test Wallet").click(),
    mainButtons: () => page.locator(".main:visible").allInnerTexts(),
  };
}

/** Presses until the page points to the open request, and only then answers it. */
export async function pressTwice({ page, wallet, button }, name) {
  const answer = Promise.withResolvers();
  let prompts = 0;
  wallet.onPrompt = () => (++prompts > 1 ? Promise.reject({ code: -32002 }) : answer.promise);
  const pointer = page.getByText("Your wallet has this request already.");
  await until(
    () =>
      button(name)
        .click()
        .then(() => pointer.isVisible()),
    `a second press of ${name}`,
  );
  expect(prompts).to.equal(1);
  wallet.onPrompt = async () => {};
  answer.resolve();
}

/** Checks the page against axe in both schemes, and against a phone's width. SCREENSHOTS names a folder for pictures. */
export async function look(page, name) {
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).to.equal(PHONE.width);
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(AXE);
  // Only the colours differ in the dark.
  for (const [colorScheme, options] of [
    ["dark", { runOnly: "color-contrast" }],
    ["light", {}],
  ]) {
    await page.emulateMedia({ colorScheme });
    const violations = await page.evaluate(async (given) => {
      const found = await window.axe.run({ ...given, preload: false, resultTypes: ["violations"] });
      return found.violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
    }, options);
    expect(violations, `${name}, ${colorScheme}: ${violations}`).to.deep.equal([]);
  }

  if (!process.env.SCREENSHOTS) return;
  for (const width of [1120, PHONE.width]) {
    for (const colorScheme of ["dark", "light"]) {
      await page.setViewportSize({ ...PHONE, width });
      await page.emulateMedia({ colorScheme });
      const path = join(process.env.SCREENSHOTS, `${name}-${width}-${colorScheme}.png`);
      await page.screenshot({ path, fullPage: true });
    }
  }
}
