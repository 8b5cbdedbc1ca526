// Static hosts have no routes, so there a game is named in the query.
import type { Site } from "../site.ts";

export const homeOf = ({ route, root }: Site): string => (route ? `${root}approve` : location.pathname);

export const linkTo = (site: Site, gameId: bigint): string =>
  site.route ? `${homeOf(site)}/${gameId}` : `?game=${gameId}`;
