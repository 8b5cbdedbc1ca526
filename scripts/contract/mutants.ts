// Lists the small ways to break the escrow: each check, comparison, number, state write, event and transfer in turn.
import { visit } from "@solidity-parser/parser";
import { lineAt, nameOf, parseContract, spanOf, type BaseASTNode } from "./syntax.ts";

export interface Mutant {
  /** Says what was changed, and in which function. */
  name: string;
  line: number;
  source: string;
}

const OPERATORS: Record<string, string[]> = {
  "==": ["!="],
  "!=": ["=="],
  "<": ["<=", ">="],
  "<=": ["<", ">"],
  ">": [">=", "<="],
  ">=": [">", "<"],
  "&&": ["||"],
  "||": ["&&"],
  "+": ["-"],
  "-": ["+"],
  "*": ["+"],
  "/": ["*"],
  "%": ["/"],
  "+=": ["=", "-="],
  "-=": ["=", "+="],
};

/** The calls that move money, and the position of the recipient. The amount comes after it. */
const TRANSFERS: Record<string, number> = {
  "token.safeTransfer": 0,
  "IERC20(asset).safeTransfer": 0,
  "token.trySafeTransfer": 0,
  "token.safeTransferFrom": 1,
  "token.receiveWithAuthorization": 1,
  _payOrCredit: 1,
};

export function mutantsOf(source: string): Mutant[] {
  const { subNodes } = parseContract(source, "IslandEscrow");
  const text = (node: BaseASTNode): string => source.slice(...spanOf(node));
  const enums = new Map<string, string[]>();
  visit(subNodes, { EnumDefinition: ({ name, members }) => void enums.set(name, members.map(nameOf)) });

  const mutants: Mutant[] = [];
  for (const member of subNodes) {
    const replace = (node: BaseASTNode, ...replacements: string[]): void => {
      const [start, end] = spanOf(node);
      for (const replacement of replacements) {
        mutants.push({
          name: `${nameOf(member)}: ${text(node)} -> ${replacement || "nothing"}`.replace(/\s+/g, " "),
          line: lineAt(source, start),
          source: source.slice(0, start) + replacement + source.slice(end),
        });
      }
    };
    const dropStatement = (node: BaseASTNode): void => {
      // A loop's `++i` is a statement with no position. The rule for unary operators breaks it.
      if (node.range && text(node) !== "_;") replace(node, "{}");
    };

    visit(member, {
      ExpressionStatement: dropStatement,
      EmitStatement: dropStatement,
      ContinueStatement: (node) => replace(node, "break;"),
      ModifierInvocation(node) {
        // One with arguments is a call to a base constructor.
        if (!node.arguments?.length) replace(node, "");
      },
      IfStatement: ({ condition }) => replace(condition, "true", "false"),
      Conditional: ({ condition }) => replace(condition, "true", "false"),
      BooleanLiteral: (node) => replace(node, String(!node.value)),
      UnaryOperation: (node) => replace(node, text(node.subExpression)),
      NumberLiteral(node) {
        const neighbours = [BigInt(node.number) + 1n, BigInt(node.number) - 1n].filter((value) => value >= 0n);
        replace(node, ...neighbours.map((value) => text(node).replace(node.number, String(value))));
      },
      BinaryOperation(node) {
        const [left, right] = [text(node.left), text(node.right)];
        replace(node, ...(OPERATORS[node.operator] ?? []).map((operator) => `${left} ${operator} ${right}`));
        if (node.operator === "&&" || node.operator === "||") replace(node, left, right);
      },
      MemberAccess(node) {
        const owner = text(node.expression);
        const members = enums.get(owner);
        if (members) replace(node, `${owner}.${members.at(members.indexOf(node.memberName) - 1)}`);
        if (node.memberName.startsWith("safeTransfer")) replace(node, text(node).replace(".safe", ".trySafe"));
      },
      FunctionCall(node) {
        const position = TRANSFERS[text(node.expression)];
        const [recipient, amount] = position === undefined ? [] : node.arguments.slice(position);
        if (recipient) replace(recipient, "operator");
        if (amount) replace(amount, `${text(amount)} - 1`);
      },
    });
  }
  // Two rules can arrive at the same text.
  return [...new Map(mutants.map((mutant) => [mutant.source, mutant])).values()];
}
