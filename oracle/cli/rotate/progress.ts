import { inWords } from "../../protocol/text.ts";
import type { Flags } from "../command.ts";
import { report } from "../terminal.ts";
import { type Rotation, rotationSchema, KEY_ROLES } from "./file.ts";
import { describeUnproven, type Unproven } from "./proofs.ts";

export const unsigned = ({ signatures }: Rotation): string[] =>
  KEY_ROLES.filter((role) => !signatures[role]).map((role) => `the ${role}`);

/** Says what is left to do, in the order to do it. */
export function reportProgress(flags: Flags, path: string, rotation: Rotation, unproven: Unproven[]): void {
  const missing = unsigned(rotation);
  const proving = [
    `First, each new key signs ${path}, to prove that someone holds it. For a hardware wallet or a Safe, add --external.`,
    ...describeUnproven(unproven).map((line) => `  ${line}`),
  ];
  report(flags, { ...rotationSchema.encode(rotation), unproven }, [
    ...(unproven.length > 0 ? proving : []),
    missing.length > 0
      ? `Take ${path} to ${inWords(missing)}, to run: island-escrow rotate sign ${path}`
      : `Both have signed. Anyone with ETH for gas can run: island-escrow rotate send ${path}`,
  ]);
}
