// What each page weighs, and how soon a slow phone shows what the oracle has said.
import type { Browser } from "playwright-core";
import { atMost, figure, inRounds, mediansOf, printTable } from "./report.ts";
import { serveOneGame, support } from "./support.ts";

const CPU_SLOWDOWN = 4;
const ROUND_TRIP_MS = 150;
const BYTES_A_SECOND = 1_600_000 / 8;
/** For the HTML, its files, and the oracle's answer. */
const ROUND_TRIPS = 3;

/** A first visit, with nothing in the cache. The time is until the page shows the `words`. */
async function visit(browser: Browser, url: string, words: string): Promise<{ bytes: number; ms: number }> {
  const page = await browser.newPage({ viewport: { width: 360, height: 720 } });
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Network.enable");
  await devTools.send("Emulation.setCPUThrottlingRate", { rate: CPU_SLOWDOWN });
  await devTools.send("Network.emulateNetworkConditions", {
    offline: false,
    latency: ROUND_TRIP_MS,
    downloadThroughput: BYTES_A_SECOND,
    uploadThroughput: BYTES_A_SECOND / 2,
  });

  // The page notes the moment itself, since Playwright looks only now and then.
  await page.addInitScript((wanted) => {
    new MutationObserver(() => {
      if (document.querySelector("main")?.textContent.includes(wanted)) performance.mark("shown");
    }).observe(document, { childList: true, subtree: true });
  }, words);
  await page.goto(url);
  await page.getByText(words).first().waitFor();
  const found = await page.evaluate(() => ({
    ms: performance.getEntriesByName("shown")[0]?.startTime ?? NaN,
    bytes: (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
      .filter(({ name }) => /\.(js|css)$/.test(name))
      .reduce((sum, { transferSize }) => sum + transferSize, 0),
  }));
  await page.close();
  return found;
}

export async function benchPages(): Promise<void> {
  const { startBrowser } = await support<{ startBrowser: () => Promise<{ browser?: Browser }> }>("browser");
  const { browser } = await startBrowser();
  if (!browser) throw new Error("There is no Chromium. Install it, or set CHROMIUM to its path.");
  const { url, gameId, stop } = await serveOneGame();

  const pages = [
    { name: "The front page", path: "/", words: "No game can be joined now.", mostKb: 100 },
    { name: "A game", path: `/games/${gameId}`, words: "The pot has been paid out.", mostKb: 170, mostSeconds: 2 },
    { name: "Its approval", path: `/approve/${gameId}`, words: "to check this on the chain", mostKb: 170 },
  ];
  const rows: string[][] = [];
  for (const { name, path, words, mostKb, mostSeconds } of pages) {
    const { bytes, ms } = mediansOf(await inRounds(() => visit(browser, url + path, words)));
    const floorSeconds = bytes / BYTES_A_SECOND + (ROUND_TRIPS * ROUND_TRIP_MS) / 1000;
    const targets = [figure(mostKb, "kB"), ...(mostSeconds ? [figure(mostSeconds, "s")] : [])];
    const shown = atMost(mostSeconds ?? Infinity, ms / 1000, "s");
    rows.push([name, atMost(mostKb, bytes / 1000, "kB"), shown, figure(floorSeconds, "s"), targets.join(", ")]);
  }
  await Promise.all([browser.close(), stop()]);
  printTable(["Page", "Scripts and styles", "Shown after", "The network alone", "Targets"], rows);
}
