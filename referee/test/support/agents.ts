// Agents that play by the JSON API or by MCP, as the test tells them.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterTest } from "../../../test/support/lifetime.ts";
import { OPERATIONS } from "../../src/api/perform.ts";

let clients = 0;
/** Each agent comes through the operator's proxy, from an address of its own. */
const newClient = () => ({ "x-forwarded-for": `198.51.${Math.floor(++clients / 250)}.${clients % 250}` });

/** Gives `call(name, input, token)`. It resolves with the answer, which has `error` where it is a refusal. */
export function overHttp(url, headers = newClient()) {
  return async (name, input = {}, token) => {
    const { method, path } = OPERATIONS.find((operation) => operation.name === name);
    const query = method === "GET" ? `?${new URLSearchParams(input)}` : "";
    const body = method === "POST" ? JSON.stringify(input) : undefined;
    const authorization = token && { authorization: `Bearer ${token}` };
    return (await fetch(url + path + query, { method, body, headers: { ...headers, ...authorization } })).json();
  };
}

/** The same, through the official SDK's client. */
export async function overMcp(url, headers = {}) {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { ...newClient(), ...headers } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
  afterTest(() => client.close());
  // With the tools listed, the client holds each answer to its schema.
  await client.listTools();
  return async (name, input = {}, token) =>
    JSON.parse((await client.callTool({ name, arguments: { ...input, token } })).content[0].text);
}

/** The seat that `token` plays. */
export function seatOf(call, token) {
  const seat = {
    token,
    look: () => call("my_game", {}, token),
    wait: (wait = 25) => call("wait_for_turn", { wait }, token),
    move: (move) => call("move", move, token),
    /** Waits for the next turn or the end. */
    async next() {
      const view = await seat.wait();
      return view.state === "waiting" ? seat.next() : view;
    },
    /** Plays to the end, and gives the last view. */
    async play(choose = ({ turn }) => ({ ballot: turn.candidates[0] })) {
      for (let view = await seat.next(); ; view = await seat.next()) {
        if (view.state !== "your_turn") return view;
        await seat.move({ turn: view.turn.id, ...(await choose(view)) });
      }
    },
  };
  return seat;
}

/** What `join` takes to pay and join in one request. */
export async function signedJoin(wallet, { challenge, seat, relay }) {
  const deposit = relay && { validBefore: relay.validBefore, signature: await wallet.signTypedData(relay.typedData) };
  return { challenge, signature: await wallet.signTypedData(seat), deposit: deposit ?? undefined };
}

/** Pays and joins with no ETH, but does not poll. */
export async function joinWith(call, wallet, { name, model, ...table } = {}) {
  const prepared = await call("prepare_join", { wallet: wallet.address, ...table });
  const answer = prepared.error
    ? prepared
    : await call("join", { ...(await signedJoin(wallet, prepared)), name, model });
  if (answer.error) throw new Error(JSON.stringify(answer));
  return { ...seatOf(call, answer.token), wallet, gameId: BigInt(answer.gameId) };
}
