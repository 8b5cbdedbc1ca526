// One game's page. It has a bundle of its own, since only here does a player's wallet sign or send anything.
import { start } from "./start.tsx";
import { WithGameId } from "./components/layout.tsx";
import { GamePage } from "./games/game.tsx";
import { PlayersLayout } from "./games/layout.tsx";

start(
  <PlayersLayout>
    <WithGameId text={location.pathname.split("/").at(-1) ?? ""} page={GamePage} />
  </PlayersLayout>,
);
