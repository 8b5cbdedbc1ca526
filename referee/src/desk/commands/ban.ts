import { isAddress } from "viem";
import { z } from "zod";
import { inboxOf } from "../../game/handles.ts";
import { dismissBanned } from "../../service/admission.ts";
import { command } from "../command.ts";

const who = z
  .string()
  .trim()
  .toLowerCase()
  .refine((text) => isAddress(text) || /^[^\s@<>]+@[^\s@<>]+$/.test(text), "Give a wallet's address or a mail address.")
  .transform(inboxOf);

export const ban = command({ who }, async (context, { who }) => {
  context.store.controls.ban(who);
  const dismissed = await dismissBanned(context);
  return {
    lines: [`${who} can join no game. Places taken away, with a refund: ${dismissed}. A game in play goes on.`],
    json: { banned: who, dismissed },
  };
});

export const unban = command({ who }, ({ store }, { who }) => {
  if (!store.controls.unban(who)) throw new Error(`${who} is not banned. \`island-referee status\` lists who is.`);
  return { lines: [`${who} can join again.`], json: { unbanned: who } };
});
