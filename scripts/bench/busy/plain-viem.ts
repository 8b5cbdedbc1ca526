// The baseline: the operator's calls as a person would first write them, with no storage and no checks.
import { type Abi, type Address, createWalletClient, type Hex, http, nonceManager } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { base } from "viem/chains";
import type { Invocation } from "../../../oracle/games/work.ts";
import { escrowAbi } from "../../../oracle/protocol/generated/escrow.ts";

const [url, address, key] = process.argv.slice(2) as [string, Address, Hex];
const abi: Abi = escrowAbi;
const account = privateKeyToAccount(key, { nonceManager });
const client = createWalletClient({ account, chain: base, transport: http(url) });

process.on("message", ({ id, call }: { id: number; call: Invocation }) => {
  void client.writeContract({ address, abi, ...call }).then(() => process.send?.(id));
});
process.send?.("ready");
