// A rotation, as a person reads it.
import { KEY_ROLES, type Rotation, rotationSchema } from "../deployment/rotate/file.ts";
import type { Unproven } from "../deployment/rotate/proofs.ts";
import { missingSigners } from "../deployment/rotate/signatures.ts";
import type { CurrentKeys } from "../deployment/rotate/current-keys.ts";
import { formatTime } from "../protocol/dates.ts";
import { inWords } from "../protocol/text.ts";
import type { Flags } from "./command.ts";
import { note, report, table } from "./terminal.ts";

export function describeRotation({ escrow, message }: Rotation, current: CurrentKeys): string[] {
  return [
    `A rotation of ${escrow} on ${current.chain.network.name}, good until ${formatTime(message.deadline)}:`,
    ...table(
      KEY_ROLES.map((role) => [
        role,
        current[role],
        message[role] === current[role] ? "stays" : `becomes ${message[role]}`,
      ]),
    ),
  ];
}

const describeUnproven = (unproven: Unproven[]): string[] =>
  unproven.map(({ role, address, command }) => `The holder of the new ${role} ${address} runs: ${command}`);

/** A missing proof stops a run that is `strict`, and is a warning in any other. */
export function demandProofs(unproven: Unproven[], strict: boolean): void {
  if (unproven.length === 0) return;
  const keys = inWords(unproven.map(({ role, address }) => `the new ${role} ${address}`));
  note(
    `WARNING: Nothing shows that anyone holds ${keys}.`,
    "A rotation to an address that cannot sign can never be undone, and no game could be settled after it.",
    ...describeUnproven(unproven),
  );
  if (strict) throw new Error(`There is no proof yet from ${keys}. Nothing was signed or sent.`);
}

/** Says what is left to do, in the order to do it. */
export function reportProgress(flags: Flags, path: string, rotation: Rotation, unproven: Unproven[]): void {
  const missing = missingSigners(rotation);
  const proving = [
    `First, each new key signs ${path}, to prove that someone holds it. For a hardware wallet or a Safe, add --external.`,
    ...describeUnproven(unproven).map((line) => `  ${line}`),
  ];
  report(flags, { ...rotationSchema.encode(rotation), unproven }, [
    ...(unproven.length > 0 ? proving : []),
    missing
      ? `Take ${path} to ${missing}, to run: island-escrow rotate sign ${path}`
      : `Both have signed. Anyone with ETH for gas can run: island-escrow rotate send ${path}`,
  ]);
}
