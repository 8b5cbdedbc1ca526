// Who a request is from, for the limits.
import { getConnInfo } from "@hono/node-server/conninfo";
import type { Context as Exchange } from "hono";
import ipaddr from "ipaddr.js";
import { networkOf } from "../mail/doorway.ts";

/** A request from one of these comes through the operator's own proxy. */
const OWN_RANGES = ["loopback", "private", "uniqueLocal"];

/** The proxy adds its client at the end of X-Forwarded-For. What stands before that is the client's own word. */
export function clientOf(c: Exchange): string {
  const peer = getConnInfo(c).remote.address ?? "0.0.0.0";
  const forwarded = c.req.header("x-forwarded-for")?.split(",").at(-1)?.trim() ?? "";
  const isProxied = OWN_RANGES.includes(ipaddr.process(peer).range()) && ipaddr.isValid(forwarded);
  return networkOf(isProxied ? forwarded : peer);
}
