import { createConfig } from "ponder";
import { escrowAbi } from "../../../oracle/protocol/generated/escrow.ts";

export default createConfig({
  database: { kind: "pglite", directory: process.env.BENCH_DATABASE },
  chains: { local: { id: 31337, rpc: process.env.BENCH_RPC_URL } },
  contracts: { Escrow: { chain: "local", abi: escrowAbi, address: process.env.BENCH_ESCROW, startBlock: 0 } },
});
