// The signed messages of many games, as an audit needs them.
import { type GameMessages, GAMES_AT_ONCE, messageListSchema } from "../protocol/receipt.ts";
import { type OracleClientOptions, request } from "./request.ts";

/** Yields exactly the games that are asked for, in their order. An oracle cannot pass one over. */
export async function* readMessages(options: OracleClientOptions, gameIds: bigint[]): AsyncGenerator<GameMessages> {
  for (let done = 0; done < gameIds.length;) {
    const asked = gameIds.slice(done, done + GAMES_AT_ONCE);
    const { games } = await request(options, `/v1/messages?games=${asked.join()}`, messageListSchema);
    if (games.length === 0 || games.some(({ gameId }, i) => gameId !== asked[i]))
      throw new Error("The oracle was asked for the messages of some games, and did not give those.");
    yield* games;
    done += games.length;
  }
}
