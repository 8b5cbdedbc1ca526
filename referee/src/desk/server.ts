// The desk: the operator's commands. They reach the running referee through a local socket, and never through the site.
import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createAdaptorServer } from "@hono/node-server";
import { Hono } from "hono";
import { describeFault, printable, printableJson } from "island-escrow/table";
import type { Context } from "../service/context.ts";
import { type Printed, socketOf } from "./client.ts";
import type { Command } from "./command.ts";
import { buyIn, hostLimit } from "./commands/amounts.ts";
import { ban, unban } from "./commands/ban.ts";
import { callOff } from "./commands/call-off.ts";
import { doctor } from "./commands/doctor.ts";
import { hold, unhold } from "./commands/hold.ts";
import { invite } from "./commands/invite.ts";
import { pause, resume } from "./commands/pause.ts";
import { resend } from "./commands/resend.ts";
import { status } from "./commands/status.ts";
import { trace } from "./commands/trace.ts";

const QUESTIONS = { status, doctor, trace };
const ORDERS = {
  pause,
  resume,
  hold,
  unhold,
  "call-off": callOff,
  resend,
  "buy-in": buyIn,
  "host-limit": hostLimit,
  ban,
  unban,
  invite,
};
const COMMANDS: Record<string, Command> = { ...QUESTIONS, ...ORDERS };

/** An answer can hold a player's words, which must stay text in a terminal. */
async function run(context: Context, name: string, given: unknown): Promise<Printed> {
  try {
    const command = COMMANDS[name];
    if (!command) throw new Error(`The running referee has no command ${name}. Restart it, if you have upgraded.`);
    const { lines, json, hasFailed = false } = await command(context, given);
    if (name in ORDERS) context.log.info({ command: name }, "the operator has used the desk");
    return { text: lines.map(printable).join("\n"), json: printableJson(json), hasFailed };
  } catch (error) {
    return { error: describeFault(error) };
  }
}

/** Resolves with the function that closes it. Only the referee's own user can connect. */
export async function openDesk(context: Context): Promise<() => unknown> {
  const app = new Hono().post("/:name", async (c) =>
    c.json(await run(context, c.req.param("name"), await c.req.json())),
  );

  // This process holds the database's lock, so any socket there is one that a crash has left.
  const path = socketOf(context.databaseFile);
  rmSync(path, { force: true });
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false });
  await once(server.listen(path), "listening");
  chmodSync(path, 0o600);
  return () => server.close();
}
