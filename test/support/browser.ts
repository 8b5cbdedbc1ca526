// Chromium for the pages' tests, and a wallet to put in it.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { needs } from "./needs.ts";

/** The headless shell comes first. It draws no window around each page, and so takes half the CPU time. */
const NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const HOW =
  "Install Chromium (`apt-get install chromium`, or `npx playwright-core install chromium`), or set CHROMIUM to its path.";

const find = () =>
  [
    process.env.CHROMIUM,
    ...NAMES.flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name))),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    chromium.executablePath(),
  ].find((path) => path && existsSync(path));

/** Only as root, as in a container: a test run never asks for a password. */
function install() {
  if (process.getuid?.() !== 0) return undefined;
  const apt = (...args) =>
    spawnSync("apt-get", ["-qq", "-o", "DPkg::Lock::Timeout=120", ...args], {
      stdio: ["ignore", "ignore", 2],
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    }).status === 0;
  return apt("update") && apt("install", "--yes", "--no-install-recommends", NAMES[0]) ? find() : undefined;
}

/** Bundles the pages and starts a browser. `needsBrowser` skips the tests where there is none to be had. */
export async function startBrowser() {
  const executablePath = find() ?? install();
  const needsBrowser = needs(executablePath, `there is no browser. ${HOW}`);
  if (!executablePath) return { needsBrowser };
  await import("../../scripts/pages.js");
  return { needsBrowser, browser: await chromium.launch({ executablePath }) };
}

/**
 * Announces an EIP-6963 wallet in `page`, which reads from `chain`. A test can change its `key`, `chainId` and
 * `declines`, and finds in `asked` all the typed data that the page put before it.
 */
export async function addWallet(page, chain, key) {
  const emit = (event) => page.evaluate((name) => window.dispatchEvent(new Event(`wallet:${name}`)), event);
  const wallet = { key, chainId: chain.chainId, declines: false, asked: [], emit };

  async function answer(method, params = []) {
    switch (method) {
      case "eth_requestAccounts":
      case "eth_accounts":
        return [wallet.key.address.toLowerCase()];
      case "eth_chainId":
        return `0x${wallet.chainId.toString(16)}`;
      case "wallet_switchEthereumChain":
        wallet.chainId = Number(params[0].chainId);
        await emit("chainChanged");
        return null;
      case "eth_signTypedData_v4": {
        const { domain, types, primaryType, message } = JSON.parse(params[1]);
        wallet.asked.push({ domain, primaryType, message });
        if (wallet.declines) throw { code: 4001, message: "User rejected the request." };
        return wallet.key.signTypedData(domain, { [primaryType]: types[primaryType] }, message);
      }
      default:
        return chain.rpc(method, ...params);
    }
  }

  await page.exposeFunction("askWallet", (method, params) =>
    answer(method, params).then(
      (result) => ({ result }),
      ({ code, message }) => ({ error: { code, message } }),
    ),
  );
  await page.addInitScript(() => {
    const provider = {
      on: (event, listener) => window.addEventListener(`wallet:${event}`, listener),
      async request({ method, params }) {
        const { result, error } = await window.askWallet(method, params);
        if (error) throw error;
        return result;
      },
    };
    const detail = { info: { uuid: "1", name: "Test Wallet", icon: "", rdns: "test.wallet" }, provider };
    window.addEventListener("eip6963:requestProvider", () =>
      window.dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail })),
    );
  });
  return wallet;
}
