// Fails unless the run of `hardhat test --coverage` before it reached every line of the escrow.
import { readFileSync } from "node:fs";
import { ESCROW } from "./compiler.ts";

const records = readFileSync("coverage/lcov.info", "utf8").replaceAll("\\", "/").split("end_of_record");
const record = records.find((text) => text.includes(`${ESCROW}\n`)) ?? "";
const lines = [...record.matchAll(/^DA:(\d+),(\d+)/gm)];
const missed = lines.filter(([, , hits]) => hits === "0").map(([, line]) => line);

console.log(`${ESCROW}: the tests reach ${lines.length - missed.length} of ${lines.length} lines.`);
if (missed.length > 0) console.error(`Not reached: ${missed.join(", ")}`);
if (missed.length > 0 || lines.length === 0) process.exitCode = 1;
