// Where an escrow was deployed, as kept in deployments/<network>.json. A record may hold more than these fields.
import { z } from "zod";
import { address, small } from "./fields.ts";

const decimal = z
  .string("must be a whole number, as a decimal string")
  .regex(/^\d{1,15}$/, "must be a whole number, as a decimal string")
  .pipe(small);

export const deploymentRecordSchema = z.looseObject(
  {
    version: z.literal(1, "must be 1, the only version that this release knows"),
    network: z.string("must be the name of a network"),
    chainId: decimal,
    escrow: address,
    /** The block that holds the deployment. */
    blockNumber: decimal,
  },
  "must be a JSON object",
);

export type DeploymentRecord = z.output<typeof deploymentRecordSchema>;
