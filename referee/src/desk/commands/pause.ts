import { isOn } from "../../game/holds.ts";
import { playersOf } from "../../service/holds.ts";
import { command } from "../command.ts";

export const pause = command({}, (context) => {
  const { store } = context;
  store.controls.setPaused(true);
  const gamesLeft = store.live().filter((game) => isOn(game) && playersOf(context, game).length > 0).length;
  return {
    lines: [`The referee takes no new players. Games that have players go on: ${gamesLeft}.`],
    json: { isPaused: true, gamesLeft },
  };
});

export const resume = command({}, ({ store }) => {
  store.controls.setPaused(false);
  return { lines: ["The referee takes new players."], json: { isPaused: false } };
});
