// The browser's program: the machine's own, or else Debian's.
import { existsSync } from "node:fs";
import { chromium } from "playwright-core";
import { installPackage, onPath } from "./debian.ts";

/** The headless shell comes first. It draws no window around each page, and so takes half the CPU time. */
const NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

const find = () =>
  [
    process.env.CHROMIUM,
    ...NAMES.flatMap(onPath),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    chromium.executablePath(),
  ].find((path) => path && existsSync(path));

export const CHROMIUM_PROGRAM = find() ?? (installPackage(NAMES[0]) ? find() : undefined);
