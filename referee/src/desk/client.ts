// Asks the running referee, through its local socket.
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";

/** A command's answer, ready for a terminal. */
export type Printed = { text: string; json: string; hasFailed: boolean } | { error: string };

export const socketOf = (databaseFile: string): string => `${databaseFile}.sock`;

export async function askDesk(databaseFile: string, command: string, input: object): Promise<Printed> {
  const asking = request({ socketPath: socketOf(databaseFile), method: "POST", path: `/${command}` });
  const [response] = (await once(asking.end(JSON.stringify(input)), "response").catch(() => [])) as [IncomingMessage?];
  if (response) return (await json(response)) as Printed;
  return { error: `No referee of this user's is running on ${databaseFile}. Start \`island-referee serve\` first.` };
}
