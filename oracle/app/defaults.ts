import { parseEther, parseGwei } from "viem";
import { parseUsdc } from "../protocol/amounts.ts";

export const DEFAULTS = {
  database: "island-escrow.sqlite",
  host: "127.0.0.1",
  port: 8787,
  minBuyIn: parseUsdc("0.01"),
  maxBuyIn: parseUsdc("1000"),
  maxFeePerGas: parseGwei("100"),
  maxInFlight: 256,
  lowGas: parseEther("0.001"),
  rateLimit: 600,
  relayPerGame: 64,
  relayPerDay: 1_000,
};
