// The operator's commands reach the running referee through a local socket, and never through the site.
import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createAdaptorServer } from "@hono/node-server";
import { Hono } from "hono";
import { describeFault } from "island-escrow/table";
import { z } from "zod";
import { FORMAT_NAMES } from "../game/formats.ts";
import { hashOfSecret, newSecret } from "../game/secrets.ts";
import type { Context } from "../service/context.ts";
import { type Lobby, openGame } from "../service/lobby.ts";
import { socketOf } from "./client.ts";

const privateTable = z.object({ format: z.enum(FORMAT_NAMES), buyIn: z.coerce.bigint().optional() });

/** Resolves with the function that closes it. Only the referee's own user can connect. */
export async function openDeskSocket(context: Context, lobby: Lobby): Promise<() => unknown> {
  const app = new Hono().onError((error, c) => c.json({ error: describeFault(error) }, 500));
  app.post("/invite", async (c) => {
    const { format, buyIn = lobby.buyIns[format] } = privateTable.parse(await c.req.json());
    const { signedBallots, joinProof, firstId } = lobby;
    const invitation = newSecret("invite");
    const terms = { format, buyIn, signedBallots, joinProof, invitationHash: hashOfSecret(invitation) };
    const gameId = String(await openGame(context, terms, firstId));
    // What follows a # is not sent to any server, so it reaches no log.
    return c.json({ gameId, invitation, url: `${context.publicUrl()}/join#${invitation}` });
  });

  // This process holds the database's lock, so any socket there is one that a crash has left.
  const path = socketOf(context.databaseFile);
  rmSync(path, { force: true });
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false });
  await once(server.listen(path), "listening");
  chmodSync(path, 0o600);
  return () => server.close();
}
