import { parseUsdc } from "island-escrow";
import { askDesk } from "../desk/client.ts";
import { databaseSettings, readSettings } from "./settings.ts";

export async function invite(flags: { format: string; buyIn?: string; json?: true }): Promise<void> {
  const buyIn = flags.buyIn === undefined ? undefined : String(parseUsdc(flags.buyIn));
  const database = readSettings(databaseSettings).REFEREE_DATABASE;
  const table = await askDesk<Record<"gameId" | "invitation" | "url", string>>(database, "invite", {
    format: flags.format,
    buyIn,
  });
  const lines = [
    `Game ${table.gameId} is open, as a private ${flags.format} table. Its invitation is shown only now.`,
    `For a person:  ${table.url}`,
    `For an agent:  give prepare_join the invitation ${table.invitation}`,
  ];
  console.log(flags.json ? JSON.stringify(table) : lines.join("\n"));
}
