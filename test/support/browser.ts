// Chromium for the pages' tests.
import { chromium } from "playwright-core";
import { CHROMIUM_PROGRAM } from "./chromium.ts";
import { needs } from "./needs.ts";

const HOW =
  "Install Chromium (`apt-get install chromium`, or `npx playwright-core install chromium`), or set CHROMIUM to its path.";

/** Bundles the pages and starts a browser. `needsBrowser` skips the tests where there is none to be had. */
export async function startBrowser() {
  const needsBrowser = needs(CHROMIUM_PROGRAM, `there is no browser. ${HOW}`);
  if (!CHROMIUM_PROGRAM) return { needsBrowser };
  // A worker must not rewrite files that another is serving. Its run has bundled them already.
  if (!process.env.MOCHA_WORKER_ID) await import("../../scripts/pages.js");
  return { needsBrowser, browser: await chromium.launch({ executablePath: CHROMIUM_PROGRAM }) };
}
