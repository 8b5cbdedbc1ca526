// The pages, served by the oracle itself. They are the same for every game: the browser reads the rest from the API.
import { extname } from "node:path";
import staticFiles from "@fastify/static";
import type { FastifyInstance, FastifyReply } from "fastify";
import { Problem } from "../protocol/problems.ts";
import type { Service } from "../service/context.ts";
import type { PageName, PageRoute } from "../web/config.ts";
import { assetsOf, contentSecurityPolicy, ruleAssetsOf, shell } from "../web/shell.ts";
import { ASSETS_FOLDER } from "./assets.ts";
import { described } from "./route.ts";

const PAGES: Record<PageRoute, PageName> = {
  "/": "games",
  "/games": "games",
  "/games/:id": "game",
  "/returns": "games",
  "/approve": "approve",
  "/approve/:id": "approve",
};

/** For /openapi.json. */
const CONTENT_TYPES: Record<string, string> = {
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

const headersFor = (ruleFiles?: string[]): Record<string, string> => ({
  "content-security-policy": `${contentSecurityPolicy({ oracleUrl: null, ruleFiles })}; frame-ancestors 'none'`,
  "x-content-type-options": "nosniff",
  "cache-control": "no-cache",
});

const HEADERS = headersFor();

const REDIRECT = described({
  summary: "A page's address, with a slash at its end.",
  answer: "text/plain",
  statuses: { 308: "A redirect to the page." },
});

/** A relative address, like the pages' own links: `/games/10/?a=b` gives `../10?a=b`. */
function withoutLastSlash(url: string): string {
  const { pathname, search } = new URL(url, "http://oracle");
  return `../${pathname.split("/").at(-2)}${search}`;
}

/** Relative links keep the pages working behind a proxy that puts the oracle under a path. */
const rootFrom = (path: string): string => "../".repeat(Math.max(path.split("/").length - 2, 0)) || "./";

const sendHtml = (reply: FastifyReply, html: string, headers = HEADERS): FastifyReply =>
  reply.headers(headers).type("text/html; charset=utf-8").send(html);

/** The build has compressed them. A browser that has one already is told so, and is not sent it again. */
async function addAssets(server: FastifyInstance): Promise<void> {
  await server.register(staticFiles, { root: ASSETS_FOLDER, serve: false, preCompressed: true, cacheControl: false });
  for (const name of new Set(Object.values(PAGES).flatMap(assetsOf))) {
    const type = CONTENT_TYPES[extname(name)] as string;
    server.get(`/assets/${name}`, described({ summary: "A file of the pages.", answer: type }), (_, reply) =>
      reply.headers(HEADERS).sendFile(name),
    );
  }
}

/** Gives the names of the files. */
function addRuleAssets(server: FastifyInstance, sources: string[]): string[] {
  const assets = ruleAssetsOf(sources);
  const type = CONTENT_TYPES[".js"] as string;
  const options = described({ summary: "The operator's rule sets, for the approval page.", answer: type });
  for (const [name, source] of assets)
    server.get(`/assets/${name}`, options, (_, reply) => reply.headers(HEADERS).type(type).send(source));
  return [...assets.keys()];
}

export function addPages(
  server: FastifyInstance,
  { deployment, referees, relay, approveElsewhere, ruleSources }: Service,
): void {
  const ruleAssets = addRuleAssets(server, ruleSources);
  const site = { ...deployment, referees, relay: relay !== undefined, oracleUrl: null };
  for (const [route, page] of Object.entries(PAGES) as [PageRoute, PageName][]) {
    if (page === "approve" && approveElsewhere) continue;
    const ruleFiles = page === "approve" ? ruleAssets : undefined;
    const html = shell(page, { ...site, ruleFiles, root: rootFrom(route), route });
    const headers = headersFor(ruleFiles);
    const options = described({ summary: `The ${page} page, for a browser.`, answer: "text/html" });
    server.get(route, options, (_, reply) => sendHtml(reply, html, headers));
    if (route !== "/")
      server.get(`${route}/`, REDIRECT, ({ url }, reply) => reply.redirect(withoutLastSlash(url), 308));
  }
  void server.register(addAssets);

  server.setNotFoundHandler(({ method, url, headers }, reply) => {
    const [path = ""] = url.split("?");
    // Some HTTP libraries ask for HTML too, so the API's own paths always answer as the API.
    const isForPerson = method === "GET" && headers.accept?.includes("text/html") && !path.startsWith("/v1/");
    if (!isForPerson) throw new Problem("not_found", `There is no ${method} route at this path.`);
    return sendHtml(reply.status(404), shell("games", { ...site, root: rootFrom(path), route: "unknown" }));
  });
}
