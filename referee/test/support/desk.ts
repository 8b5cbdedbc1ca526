// The operator's commands, asked of a referee through its socket.
import { askDesk } from "../../src/desk/client.ts";

/** Gives `ask(command, input)`. It resolves with the JSON answer and its `text`, or rejects with the refusal. */
export const deskOf =
  (island) =>
  async (command, input = {}) => {
    const { error, text, json } = await askDesk(island.options.database, command, input);
    if (error) throw new Error(error);
    return { ...JSON.parse(json), text };
  };
