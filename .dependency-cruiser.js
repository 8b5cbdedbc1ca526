// The folders of oracle/, in order. Each imports only from those before it.
const LAYERS = [
  ...["protocol", "rules", "games"],
  ...["rpc", "escrow", "sqlite"],
  ...["client", "table", "audit", "kms", "deployment", "web"],
  ...["store", "indexer", "sender"],
  ...["feed", "monitor", "reports", "service"],
  ...["http", "app", "settings", "doctor", "demo", "cli"],
];

const PREACT = "node_modules/preact/";

const inside = (layers) => `^oracle/(${layers.join("|")})/`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    ...LAYERS.slice(0, -1).map((layer, i) =>
      forbid(`${layer}-imports-only-from-above`, { path: inside([layer]) }, { path: inside(LAYERS.slice(i + 1)) }),
    ),
    forbid("every-folder-is-a-layer", { path: "^oracle/", pathNot: inside(LAYERS) }, {}),
    forbid(
      "v1-is-frozen",
      { path: inside(["protocol/v1"]) },
      { path: "^oracle/", pathNot: [inside(["protocol/v1"]), "^oracle/protocol/fields\\.ts$"] },
    ),
    forbid(
      "runs-in-a-browser",
      { path: inside(["protocol", "rules", "games", "rpc", "escrow", "client", "web"]) },
      { dependencyTypes: ["core"] },
    ),
    forbid(
      "only-the-store-has-sql",
      { path: "^oracle/", pathNot: [inside(["sqlite", "store"]), "^oracle/table/store\\.ts$"] },
      { path: "node_modules/(kysely|better-sqlite3|pg)/" },
    ),
    forbid(
      "needs-no-development-package",
      // These run only in a checkout.
      { pathNot: ["^referee/example/", "^referee/src/web/bundle\\.ts$"] },
      { dependencyTypes: ["npm-dev", "npm-no-pkg"], dependencyTypesNot: ["type-only"], pathNot: PREACT },
    ),
    forbid("only-the-bundled-pages-have-preact", { pathNot: inside(["web"]) }, { path: PREACT }),
    forbid(
      "the-server-has-only-the-html",
      { pathNot: inside(["web"]) },
      { path: inside(["web"]), pathNot: "^oracle/web/(config|shell)\\.ts$" },
    ),
    forbid("the-referee-has-only-the-public-exports", { path: "^referee/" }, { path: "^(oracle|scripts|test)/" }),
    forbid("the-escrow-needs-no-referee", { path: "^oracle/" }, { path: "^referee/" }),
    forbid("the-example-stands-alone", { path: "^referee/example/" }, { path: "^referee/(src|practice)/" }),
    forbid("no-cycle", {}, { circular: true }),
  ],
  options: {
    doNotFollow: { path: "node_modules|^dist/" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
