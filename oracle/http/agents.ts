// What a program needs in order to play with no help.
import { DEPOSIT_ROUTES } from "./deposits.ts";

export const AGENT_ROUTES = DEPOSIT_ROUTES;
