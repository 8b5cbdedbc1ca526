// Where an escrow was deployed, as kept in deployments/<network>.json. A record may hold more than these fields.
// Frozen: a change of any kind is a new version.
import { type Hex, isHex } from "viem";
import * as z from "zod";
import { address, bytes32, signature, small } from "../fields.ts";

const decimal = z
  .string("must be a whole number, as a decimal string")
  .regex(/^\d{1,15}$/, "must be a whole number, as a decimal string")
  .pipe(small);

export const deploymentRecordSchema = z.looseObject(
  {
    version: z.literal(1, "must be 1 (a number), the only version that this release knows"),
    network: z.string("must be the name of a network"),
    chainId: decimal,
    escrow: address,
    /** The block that holds the deployment. */
    blockNumber: decimal,
  },
  "must be a JSON object",
);

export type DeploymentRecord = z.output<typeof deploymentRecordSchema>;

const written = z.object({
  ...deploymentRecordSchema.omit({ blockNumber: true }).shape,
  chainId: small,
  transactionHash: bytes32,
  deployer: address,
  // The constructor's arguments. A rotation changes the last two on chain, and not here.
  token: address,
  feeRecipient: address,
  operator: address,
  approver: address,
  /** The approver's test signature. Only a local chain does without. */
  approverSignature: signature.nullable(),
});

/** The whole record, as `deploy` writes it: once before the broadcast, and again after the receipt. */
export const fullRecordSchema = z.discriminatedUnion(
  "status",
  [
    written.extend({
      status: z.literal("signed"),
      signedTransaction: z.custom<Hex>((value) => isHex(value), "must be hex"),
    }),
    written.extend({ status: z.literal("deployed"), blockNumber: small }),
  ],
  'must be "signed" or "deployed"',
);

export type FullRecord = z.output<typeof fullRecordSchema>;
export type SignedRecord = Extract<FullRecord, { status: "signed" }>;
export type DeployedRecord = Extract<FullRecord, { status: "deployed" }>;
