// Reads Solidity's syntax tree, for the commands that cut or change the contract's text.
import { parse } from "@solidity-parser/parser";
import type { ASTNode, BaseASTNode, ContractDefinition } from "@solidity-parser/parser/dist/src/ast-types.js";

export type * from "@solidity-parser/parser/dist/src/ast-types.js";

export function parseContract(source: string, name: string): ContractDefinition {
  const { children } = parse(source, { range: true });
  for (const node of children) if (node.type === "ContractDefinition" && node.name === name) return node;
  throw new Error(`The source has no contract ${name}.`);
}

/** Where a node starts, and where the text after it starts. */
export function spanOf({ type, range }: BaseASTNode): [start: number, end: number] {
  if (!range) throw new Error(`The parser gave no position for a ${type}.`);
  return [range[0], range[1] + 1];
}

export function nameOf(member: BaseASTNode): string {
  const node = member as ASTNode;
  if (node.type === "StateVariableDeclaration") return node.variables[0]?.name ?? "";
  if (node.type === "FunctionDefinition" && node.isConstructor) return "constructor";
  return "name" in node && typeof node.name === "string" ? node.name : "";
}

export const lineAt = (source: string, offset: number): number => source.slice(0, offset).split("\n").length;
