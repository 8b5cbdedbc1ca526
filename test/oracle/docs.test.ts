import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { SETTINGS, variableOf } from "../../oracle/settings/settings.ts";
import { ROOT } from "../support/files.ts";

const read = (page) => readFileSync(join(ROOT, page), "utf8");
const pages = ["README.md", ...globSync("docs/*.md", { cwd: ROOT })];
const variablesIn = (page) => new Set(read(page).match(/ISLAND_[A-Z][A-Z_]*/g));
const variables = new Set(Object.keys(SETTINGS).map(variableOf));

it("describes every setting, and names none that does not exist", () => {
  expect(variablesIn("docs/settings.md")).to.deep.equal(variables);
  const known = variables.union(variablesIn("scripts/deploy.ts"));
  for (const page of pages) expect([...variablesIn(page).difference(known)], page).to.deep.equal([]);
});

it("links only to files and headings that exist", () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const others = ["CHANGELOG.md", ...globSync("referee/{README.md,docs/*.md}", { cwd: ROOT })];
  const broken = [...pages, ...others].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        if (!existsSync(join(ROOT, target))) return true;
        return anchor && ![...read(target).matchAll(/^#+ (.*)/gm)].some(([, text]) => anchorOf(text) === anchor);
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).to.deep.equal([]);
});

it("links only to files that an installed copy has too", () => {
  const { files } = JSON.parse(read("package.json"));
  const isPacked = (path) => [...files, "README.md"].some((entry) => `${path}/`.startsWith(`${entry}/`));
  const targets = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]+)/g)].map(([, path]) => join(dirname(page), path)),
  );
  expect(targets).to.include("scripts/examples/match.ts");
  expect(targets.filter((path) => !isPacked(path))).to.deep.equal([]);
});

it("lists every page in the README", () => {
  expect(pages.slice(1).filter((page) => !read("README.md").includes(`(${page})`))).to.deep.equal([]);
});
