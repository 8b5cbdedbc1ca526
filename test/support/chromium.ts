// The browser's program: the machine's own, or else Debian's.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** The headless shell comes first. It draws no window around each page, and so takes half the CPU time. */
const NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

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

export const CHROMIUM_PROGRAM = find() ?? install();
