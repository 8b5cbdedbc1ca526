// Whole games through a served oracle: how long from an approval to its broadcast, with no delay to the node.
import pMap from "p-map";
import { encodeFunctionData, getAddress, type Address, type LocalAccount, parseEther } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { setBalance } from "viem/actions";
import {
  createApprover,
  createReferee,
  parseUsdc,
  type Review,
  type Seat,
  typedData,
} from "../../oracle/client/index.ts";
import { startAnvil } from "../../oracle/demo/anvil.ts";
import { deployEscrow } from "../../oracle/deployment/deploy.ts";
import { escrowAbi } from "../../oracle/escrow/contract.ts";
import { testUsdcAbi, testUsdcBytecode } from "../../oracle/protocol/generated/test-usdc.ts";
import { connect } from "../../oracle/rpc/connection.ts";
import { transact } from "../../oracle/rpc/transact.ts";
import { startOracle } from "./contenders.ts";
import { startProvider } from "./provider.ts";
import { atMost, figure, median, percentile, printTable } from "./report.ts";
import { sized } from "./size.ts";

const GAMES = sized(100, 4);
const AT_ONCE = 10;
const BUY_IN = parseUsdc("1");

export async function benchGames(): Promise<void> {
  const node = await startAnvil();
  const chain = await connect({ rpcUrls: [node.url] });
  const { client } = chain;
  const operatorKey = generatePrivateKey();
  const newAccount = (): LocalAccount => privateKeyToAccount(generatePrivateKey());
  const [operator, refereeAccount, approverAccount] = [privateKeyToAccount(operatorKey), newAccount(), newAccount()];
  const players = Array.from({ length: 6 }, newAccount);
  for (const { address } of [operator, ...players])
    await setBalance(
      client.extend(() => ({ mode: "anvil" as const })),
      { address, value: parseEther("100") },
    );

  const token = getAddress((await transact(chain, operator, { data: testUsdcBytecode })).contractAddress as Address);
  const { escrow } = await deployEscrow(chain, operator, {
    token,
    feeRecipient: newAccount().address,
    operator: operator.address,
    approver: approverAccount.address,
  });
  for (const player of players) {
    await transact(chain, player, {
      to: token,
      data: encodeFunctionData({ abi: testUsdcAbi, functionName: "mint", args: [player.address, 10n ** 12n] }),
    });
    await transact(chain, player, {
      to: token,
      data: encodeFunctionData({ abi: testUsdcAbi, functionName: "approve", args: [escrow, 10n ** 12n] }),
    });
  }

  let broadcastAt = 0;
  const provider = await startProvider(
    node.url,
    ({ method }) => void (method === "eth_sendRawTransaction" && (broadcastAt ||= performance.now())),
  );
  const oracle = await startOracle(
    { url: provider.url, escrow },
    { ISLAND_OPERATOR_KEY: operatorKey, ISLAND_REFEREES: refereeAccount.address },
  );
  const deployment = { url: oracle.url, chainId: chain.network.chainId, escrow };
  const referee = createReferee({ ...deployment, account: refereeAccount });
  const approver = createApprover({
    ...deployment,
    client,
    referees: [refereeAccount.address],
    account: approverAccount,
  });
  const seats = players.map(({ address }, i): Seat => ({ name: `P${i}`, kind: "player", wallet: address }));

  async function playToReview(gameId: bigint): Promise<Review> {
    await referee.open({ gameId, buyIn: BUY_IN });
    await referee.waitFor(gameId, "open");
    for (const player of players) {
      await inTurn(player, () =>
        transact(chain, player, {
          to: escrow,
          data: encodeFunctionData({ abi: escrowAbi, functionName: "deposit", args: [gameId] }),
        }),
      );
      if (!(await referee.verdict(player.address, { gameId })).ok) throw new Error("A deposit got a no.");
    }
    await referee.lock({ gameId, seats });
    await referee.waitFor(gameId, "locked");
    await referee.result({ gameId, rules: "benchmark", seats, winners: ["P0"] });
    return approver.review(gameId);
  }

  /** Returns the milliseconds from posting the approval to the provider's first sight of a transaction. */
  async function settle({ gameId, approval }: Review): Promise<number> {
    const signature = await approverAccount.signTypedData(typedData(deployment, approval));
    const postedAt = performance.now();
    broadcastAt = 0;
    await approver.submit(approval, signature);
    await approver.waitFor(gameId, "settled");
    return broadcastAt - postedAt;
  }

  const gameIds = Array.from({ length: GAMES }, (_, i) => BigInt(i));
  const waiting = await pMap(gameIds, playToReview, { concurrency: AT_ONCE });
  const delays: number[] = [];
  for (const review of waiting) delays.push(await settle(review));

  await oracle.stop();
  provider.stop();
  await node.stop();
  printTable(
    ["Approvals, one at a time", "Until broadcast", "99th percentile", "Target"],
    [[figure(GAMES), figure(median(delays), "ms"), atMost(250, percentile(delays, 0.99), "ms"), "250 ms"]],
  );
}

const turns = new Map<LocalAccount, Promise<unknown>>();

/** A wallet has one nonce at a time. */
function inTurn(player: LocalAccount, send: () => Promise<unknown>): Promise<unknown> {
  const sent = Promise.resolve(turns.get(player)).then(send);
  turns.set(player, sent);
  return sent;
}
