export { recount } from "./sets/island-v0.ts";
