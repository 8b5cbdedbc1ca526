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
    "types",
    "oracle/chain/generated",
    "subgraph/build",
    "subgraph/generated",
  ]),
  js.configs.recommended,
  ts.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: { console: "readonly", process: "readonly", URL: "readonly" } } },
  {
    files: ["oracle/**/*.ts", "scripts/**/*.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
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
