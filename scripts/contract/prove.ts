// Proves every assertion of EscrowProofs.sol about IslandEscrow.sol. Then it plants a fault for each property, and
// requires a counterexample, so that no proof can pass by saying nothing.
import { visit } from "@solidity-parser/parser";
import { compile, ESCROW, readSource } from "./compiler.ts";
import { nameOf, parseContract, spanOf, type BaseASTNode, type ContractDefinition } from "./syntax.ts";
import { z3Solver } from "./z3.ts";

const PROOFS = "contracts/proofs/EscrowProofs.sol";
const PROVED = "2961";
const REFUTED = "4661";

const FAULTS: Record<string, [shipped: string, faulty: string]> = {
  splitIsExact: ["fee = pot / 10;", "fee = pot / 9;"],
  sharesAddUp: ["index < prize % winners", "index <= prize % winners"],
  sharesAreEqual: ["? 1 : 0", "? 2 : 0"],
  seatIsPaidOrRefunded: ["return status == Status.Cancelled", "return status >= Status.Settled"],
  nothingIsStranded: ["game.status == Status.Open || game.status == Status.Locked", "game.status == Status.Open"],
  depositIsTakenOnce: ["stakeOf[gameId][wallet] == Stake.None", "stakeOf[gameId][wallet] != Stake.Held"],
  refundIsGivenOnce: ["stakeOf[gameId][wallet] = Stake.None;", ""],
  keysAreTwo: ["newOperator != newApprover", "newOperator != approver"],
  onlySurplusLeaves: ["balance >= owed", "balance + 1 >= owed"],
  depositIsOwed: ["owed += uint160(buyIn);", "owed = uint160(buyIn);"],
  refundIsOwedNoMore: ["owed -= uint160(buyIn);", ""],
};

/**
 * The members of a contract that `roots` use, directly or not, word for word. The checker encodes all that it is given,
 * and does not finish on OpenZeppelin's libraries. The rest cannot matter: each proof starts from any storage at all.
 */
function membersUsedBy(roots: BaseASTNode[], { subNodes }: ContractDefinition): BaseASTNode[] {
  const used = new Set(roots);
  const use = (name: string): void => subNodes.filter((node) => nameOf(node) === name).forEach((n) => used.add(n));
  for (const node of used) {
    visit(node, { Identifier: ({ name }) => use(name), UserDefinedTypeName: ({ namePath }) => use(namePath) });
  }
  return subNodes.filter((node) => used.has(node));
}

const proofs = readSource(PROOFS);
const proofsContract = parseContract(proofs, "EscrowProofs");
const solve = z3Solver();

/** Checks one property against a text of the escrow, and counts the verdicts on its assertions. */
function check(property: BaseASTNode, escrow: string): { assertions: number; proved: number; refuted: number } {
  const harness = membersUsedBy([property], proofsContract);
  const text = [
    ...membersUsedBy(harness, parseContract(escrow, "IslandEscrow")).map((node) => escrow.slice(...spanOf(node))),
    ...harness.map((node) => proofs.slice(...spanOf(node))),
  ].join("\n");
  const { errors = [] } = compile({
    sources: { "Checked.sol": `contract Checked {\n${text}\n}` },
    settings: {
      modelChecker: {
        engine: "bmc",
        solvers: ["smtlib2"],
        targets: ["assert"],
        divModNoSlacks: true,
        showProvedSafe: true,
      },
    },
    solve,
  });
  const count = (code: string): number => errors.filter(({ errorCode }) => errorCode === code).length;
  return { assertions: text.split("assert(").length - 1, proved: count(PROVED), refuted: count(REFUTED) };
}

const escrow = readSource(ESCROW);
const properties = proofsContract.subNodes.filter((node) => !nameOf(node).startsWith("_"));

for (const property of properties) {
  const name = nameOf(property);
  const fault = FAULTS[name];
  const { assertions, proved, refuted } = check(property, escrow);

  let problem: string | undefined;
  if (refuted > 0) problem = "has a counterexample";
  else if (assertions === 0 || proved < assertions) problem = "was not decided";
  else if (!fault || !escrow.includes(fault[0])) problem = "has no fault that can be planted";
  else if (check(property, escrow.replace(...fault)).refuted === 0) problem = "does not notice its planted fault";

  console.log(`${problem ? "FAIL" : "ok  "} ${name} ${problem ?? "is proved, and refuted once its fault is planted"}`);
  if (problem) process.exitCode = 1;
}
