import { z } from "zod";
import { FORMAT_NAMES } from "../../game/formats.ts";
import { publicTables } from "../../service/seating.ts";
import { operation } from "../operation.ts";

export const listTables = operation({
  name: "list_tables",
  method: "GET",
  path: "/v1/tables",
  summary: "List the paid tables that take players. A free practice game needs none: call start_practice.",
  needsToken: false,
  input: z.strictObject({}),
  output: z.object({
    tables: z.array(
      z.object({
        gameId: z.string(),
        format: z.enum(FORMAT_NAMES),
        buyIn: z.string().describe("In base units, a million to the USDC."),
        seatsFree: z.int(),
        signedBallots: z.enum(["optional", "required"]),
      }),
    ),
    next: z.string(),
  }),
  run: ({ context }) => ({
    tables: publicTables(context).map(({ game: { id, terms }, seatsFree }) => ({
      gameId: String(id),
      format: terms.format,
      buyIn: String(terms.buyIn),
      seatsFree,
      signedBallots: terms.signedBallots,
    })),
    next: `A buyIn of 1000000 is 1 USDC. With a wallet of your own, call prepare_join (POST /v1/challenges). Without one, a person pays at ${context.publicUrl()}/join and gives you a token.`,
  }),
});
