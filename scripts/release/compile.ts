// From a standard JSON input to a release's record, with solc alone: no Hardhat, and no file but the input.
import solc from "solc";
import type { Diagnostic } from "../contract/compiler.ts";
import type { ReleaseRecord, StandardInput } from "./records.ts";

interface AstNode {
  id: number;
  name?: string;
  nodes?: AstNode[];
}

interface Compiled {
  abi: unknown[];
  metadata: string;
  evm: {
    bytecode: { object: string };
    deployedBytecode: { object: string; immutableReferences: Record<string, { start: number }[]> };
  };
}

interface Output {
  errors?: Diagnostic[];
  sources: Record<string, { ast: AstNode }>;
  contracts: Record<string, Record<string, Compiled>>;
}

export const compilerVersion = (): string => (solc.version as () => string)().replace(".Emscripten.clang", "");

/** The record's input keeps only the sources that the contract imports. */
export function compileRecord(given: StandardInput, contract: string): ReleaseRecord {
  const [source = "", name = ""] = contract.split(":");
  const wanted = ["abi", "metadata", "evm.bytecode.object", "evm.deployedBytecode"];
  const settings = { ...given.settings, outputSelection: { "*": { "": ["ast"] }, [source]: { [name]: wanted } } };
  const compileJson = solc.compile as (input: string) => string;
  const output = JSON.parse(compileJson(JSON.stringify({ ...given, settings }))) as Output;
  const error = output.errors?.find(({ severity }) => severity === "error");
  if (error) throw new Error(error.formattedMessage);

  const { abi, metadata, evm } = output.contracts[source]?.[name] as Compiled;
  const imported = (JSON.parse(metadata) as { sources: object }).sources;
  const sources = Object.fromEntries(Object.entries(given.sources).filter(([path]) => path in imported));
  const immutables = Object.values(output.sources)
    .flatMap(({ ast }) => ast.nodes ?? [])
    .flatMap(({ nodes }) => nodes ?? [])
    .flatMap(({ id, name = "" }): [string, number[]][] => {
      const references = evm.deployedBytecode.immutableReferences[id];
      return references ? [[name, references.map(({ start }) => start)]] : [];
    });

  return {
    abi,
    input: { language: given.language, sources, settings },
    bytecode: {
      compiler: compilerVersion(),
      contract,
      creationCode: `0x${evm.bytecode.object}`,
      runtimeCode: `0x${evm.deployedBytecode.object}`,
      immutables: Object.fromEntries(immutables),
    },
  };
}
