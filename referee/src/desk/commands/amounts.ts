import { formatUsdc } from "island-escrow";
import { z } from "zod";
import { FORMAT_NAMES } from "../../game/formats.ts";
import { hostLossOf } from "../../service/host.ts";
import { command, usdc } from "../command.ts";

export const buyIn = command({ usdc, format: z.enum(FORMAT_NAMES).optional() }, async (context, given) => {
  const { store, lobby, oracle } = context;
  const { minBuyIn, maxBuyIn } = await oracle.status();
  if (given.usdc < minBuyIn || given.usdc > maxBuyIn)
    throw new Error(`The oracle opens games only from ${formatUsdc(minBuyIn)} to ${formatUsdc(maxBuyIn)}.`);

  const formats = given.format ? [given.format] : FORMAT_NAMES;
  for (const format of formats) store.controls.setAmount(`buy-in ${format}`, lobby.buyIns[format], given.usdc);
  return {
    lines: [
      `A ${formats.join(" or ")} game now costs ${formatUsdc(given.usdc)}. A table with players keeps its price.`,
    ],
    json: { formats, buyIn: given.usdc },
  };
});

export const hostLimit = command({ usdc }, (context, { usdc: limit }) => {
  if (!context.host) throw new Error("This referee has no host.");
  context.store.controls.setAmount("host limit", context.hostLimit, limit);
  const lost = hostLossOf(context);
  return {
    lines: [`The host may lose ${formatUsdc(limit)} in a day. It has lost, or has at stake, ${formatUsdc(lost)}.`],
    json: { limit, lost },
  };
});
