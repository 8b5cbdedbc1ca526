// Asks the running referee, through its local socket.
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";

export const socketOf = (databaseFile: string): string => `${databaseFile}.sock`;

export async function askDesk<Answer>(databaseFile: string, command: string, input: object): Promise<Answer> {
  const asking = request({ socketPath: socketOf(databaseFile), method: "POST", path: `/${command}` });
  const [response] = (await once(asking.end(JSON.stringify(input)), "response").catch(() => {
    throw new Error(`No referee of this user's is running on ${databaseFile}. Start \`island-referee serve\` first.`);
  })) as [IncomingMessage];
  const answer = (await json(response)) as Answer & { error?: string };
  if (answer.error !== undefined) throw new Error(answer.error);
  return answer;
}
