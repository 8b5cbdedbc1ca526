// npm's solc, called directly: for the commands that compile something other than what Hardhat builds.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import solc from "solc";

export const ESCROW = "contracts/IslandEscrow.sol";

export interface Diagnostic {
  severity: "error" | "warning" | "info";
  errorCode: string;
  formattedMessage: string;
}

export interface Output {
  errors?: Diagnostic[];
  contracts?: Record<string, Record<string, { evm: { bytecode: { object: string } } }>>;
}

interface Job {
  sources: Record<string, string>;
  settings: object;

  solve?: (query: string) => string;
}

export function readSource(path: string): string {
  return readFileSync(path.startsWith("@") ? fileURLToPath(import.meta.resolve(path)) : path, "utf8");
}

export function compile({ sources, settings, solve }: Job): Output {
  const input = {
    language: "Solidity",
    sources: Object.fromEntries(Object.entries(sources).map(([path, content]) => [path, { content }])),
    settings: { evmVersion: "cancun", ...settings },
  };
  const callbacks = {
    import: (path: string) => ({ contents: readSource(path) }),
    smtSolver: solve && ((query: string) => ({ contents: solve(query) })),
  };
  const compileJson = solc.compile as (input: string, callbacks: object) => string;
  const output = JSON.parse(compileJson(JSON.stringify(input), callbacks)) as Output;

  const error = output.errors?.find(({ severity }) => severity === "error");
  if (error) throw new Error(error.formattedMessage);
  return output;
}
