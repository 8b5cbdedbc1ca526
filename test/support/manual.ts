// A page of the docs, as steps that a test can follow.
//
// A step is an `sh` block. What it prints is the `text` block after it, or nothing if there is none. A `js` block whose
// first line is a comment with a file's name is a file for the reader to save.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { ROOT } from "./files.ts";

export function blocksOf(page) {
  const text = readFileSync(join(ROOT, page), "utf8");
  return [...text.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, code]) => ({ language, code }));
}

/** The first line of a command's block tells the reader, and so the test, what is unusual about it. */
export function stepsOf(page) {
  return blocksOf(page).flatMap(({ language, code }, i, blocks) => {
    if (language === "js") return { saveAs: /^\/\/ (\S+\.mjs)\n/.exec(code)[1], code };
    if (language !== "sh") return [];
    const next = blocks[i + 1];
    return {
      code,
      shown: next?.language === "text" ? next.code : "",
      isNotRun: code.startsWith("# Not run by the docs test: "),
      keepsRunning: code.startsWith("# This keeps running."),
      answer: /^# Answer (\w+) when it asks\./.exec(code)?.[1],
      exitCode: Number(/^# This exits with (\d)\./.exec(code)?.[1] ?? 0),
    };
  });
}

/** An address, a hash or a key as the docs shorten it. */
const SHORT_HEX = /0x[0-9a-f]{4}…/gi;

/** Without what differs from run to run, and without the spaces that line columns up. */
const steady = (text) =>
  stripVTControlCharacters(text)
    .replace(/\d{4}-\d\d-\d\d \d\d:\d\d UTC/g, "<time>")
    .replace(/\bblock \d+/g, "block <number>")
    .replace(/127\.0\.0\.1:\d+/g, "127.0.0.1:<port>")
    .trim()
    .split(/\r?\n/)
    .map((line) => `${line.trim().replace(/ +/g, " ")}\n`)
    .join("");

/** A `…` alone on a line stands for any lines. Elsewhere it stands for any text within its line. */
function patternOf(shown) {
  const source = steady(shown)
    .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
    .replace(SHORT_HEX, "(0x[0-9a-fA-F]{40,})")
    .replace(/^…\n/gm, "(?:[^\\n]*\\n)*?")
    .replaceAll("…", ".*");
  return new RegExp(`^${source}$`);
}

/** Remembers what each shortened value stands for. So two that look alike in the docs must be the same value. */
export function createReader() {
  const values = new Map();
  return {
    fits: (shown, printed) => patternOf(shown).test(steady(printed)),

    /** Takes output that fits. Returns the shortened values that stood for something else before. */
    learn(shown, printed) {
      const [, ...found] = patternOf(shown).exec(steady(printed));
      return (shown.match(SHORT_HEX) ?? []).filter((short, i) => {
        if (!values.has(short)) values.set(short, found[i]);
        return values.get(short) !== found[i];
      });
    },

    /** A command, with the whole values that the reader would paste from earlier output. */
    fillIn: (code) => code.replace(SHORT_HEX, (short) => values.get(short) ?? short),
  };
}
