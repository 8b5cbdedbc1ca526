// The HTML that every page starts from, and the policy that it runs under.
import type { PageConfig, PageName } from "./config.ts";

const escapeHtml = (text: string): string => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/**
 * The page's own files and the oracle, and nothing else. With Trusted Types, no string can become markup. Only a page
 * with rule sets may read from other sites, since a replay needs the transcript.
 */
export function contentSecurityPolicy({
  oracleUrl,
  ruleFiles = [],
}: Pick<PageConfig, "oracleUrl" | "ruleFiles">): string {
  const oracle = oracleUrl ? new URL(oracleUrl).origin : "'self'";
  return [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    // Wallets announce their icons as data: URLs.
    "img-src 'self' data:",
    `connect-src ${oracle}${ruleFiles.length > 0 ? " https:" : ""}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
}

export const assetsOf = (page: PageName): string[] => [`${page}.js`, "style.css", "icon.svg"];

/** The text of each module of rule sets, by its name among the assets. */
export const ruleAssetsOf = (sources: string[]): Map<string, string> =>
  new Map(sources.map((source, i) => [`rules-${i + 1}.js`, source]));

export function shell(page: PageName, config: PageConfig): string {
  const assets = escapeHtml(`${config.root}assets`);
  // A referee's letters link to a game's page, and their reader may be a program.
  const guide = escapeHtml(`${config.root}llms.txt`);
  const forAgents =
    page === "approve" ? "" : `<p>With no browser, <a href="${guide}">llms.txt</a> says how to pay.</p>`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${escapeHtml(contentSecurityPolicy(config))}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="referrer" content="no-referrer">
    <meta name="color-scheme" content="light dark">
    <title>Island Escrow</title>
    <link rel="icon" href="${assets}/icon.svg">
    <link rel="stylesheet" href="${assets}/style.css">
    <script id="config" type="application/json">${JSON.stringify(config).replaceAll("<", "\\u003c")}</script>
    <script defer src="${assets}/${page}.js"></script>
  </head>
  <body>
    <p>Loading… If this stays, reload. The page checks each game in your browser, so it needs JavaScript.</p>${forAgents}
  </body>
</html>
`;
}
