// The site's script. Each page is whole without it, but stands still.
import { offerCopying } from "./copy.ts";
import { keepLive } from "./live.ts";
import { startReplay } from "./replay.ts";
import { showLocalTimes } from "./times.ts";

function enliven(part: ParentNode): void {
  showLocalTimes(part);
  startReplay(part);
}

// It comes first, since it notes the page as the referee sent it.
keepLive(enliven);
enliven(document);
offerCopying();
