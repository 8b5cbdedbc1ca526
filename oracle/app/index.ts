// island-escrow/oracle: the oracle as a library.
export { type Oracle, type OracleOptions, startOracle } from "./oracle.ts";
