// The least that any indexer has to do: fetch the escrow's logs, and decode them. It prints how many there were.
import { type Address, createPublicClient, http } from "viem";
import { escrowAbi } from "../../oracle/protocol/generated/escrow.ts";

const [url, address] = process.argv.slice(2) as [string, Address];
const client = createPublicClient({ transport: http(url, { maxResponseBodySize: false, timeout: 60_000 }) });
const events = await client.getContractEvents({ address, abi: escrowAbi, fromBlock: 0n, strict: true });
console.log(`decoded ${events.length}`);
