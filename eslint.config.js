import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  globalIgnores([
    ".toolchain",
    "artifacts",
    "cache",
    "coverage",
    "dist",
    "referee/dist",
    "types",
    "oracle/protocol/generated",
    "scripts/bench/peers/{generated,ponder-env.d.ts}",
    "subgraph/build",
    "subgraph/generated",
  ]),
  js.configs.recommended,
  ts.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: { console: "readonly", process: "readonly", URL: "readonly" } } },
  {
    files: ["oracle/**/*.{ts,tsx}", "scripts/**/*.ts", "referee/{bench,example,player,practice,src}/**/*.ts"],
    // Ponder's types exist only once the benchmark has installed and run it.
    ignores: ["scripts/bench/peers/**"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  // Some of chai's assertions are properties, such as `.to.be.ok`.
  { files: ["test/**", "referee/test/**"], rules: { "@typescript-eslint/no-unused-expressions": "off" } },
  {
    files: ["subgraph/src/**/*.ts"],
    rules: {
      "@typescript-eslint/explicit-function-return-type": "error",
      "no-restricted-syntax": [
        "error",
        { selector: "BinaryExpression[operator=/^[!=]==$/]", message: "In AssemblyScript, === compares pointers." },
      ],
    },
  },
);
