import { join } from "node:path";
import { expect } from "chai";
import { addWallet } from "./browser.ts";
import { afterTest } from "./lifetime.ts";

/** Opens `url` on a phone, with a wallet if there is a `key`. The test fails on any error or breach of the policy. */
export async function openPage(browser, url, chain, key) {
  const page = await browser.newPage({ viewport: { width: 360, height: 740 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  afterTest(async () => {
    await page.close();
    expect(faults).to.deep.equal([]);
  });
  const wallet = key && (await addWallet(page, chain, key));
  const response = await page.goto(url);
  const button = (name) => page.getByRole("button", { name });
  return { page, wallet, response, button, sees: (text) => page.getByText(text).first().waitFor() };
}

/** Checks that nothing sticks out of a phone's screen, and keeps pictures where SCREENSHOTS names a folder. */
export async function look(page, name) {
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).to.equal(360);
  if (!process.env.SCREENSHOTS) return;
  for (const width of [1120, 360]) {
    for (const colorScheme of ["dark", "light"]) {
      await page.setViewportSize({ width, height: 740 });
      await page.emulateMedia({ colorScheme });
      await page.screenshot({
        path: join(process.env.SCREENSHOTS, `${name}-${width}-${colorScheme}.png`),
        fullPage: true,
      });
    }
  }
}
