import { normalizeIP } from "@fastify/rate-limit";
import type { FastifyRequest } from "fastify";

/** An IPv4 address or an IPv6 /64. Some proxies add the client's port, which is new with each connection. */
export function clientOf({ ip = "" }: FastifyRequest): string {
  return normalizeIP(ip.replace(/^(?:\[(.+)\]|([\d.]+))(?::\d+)?$/, "$1$2"));
}
