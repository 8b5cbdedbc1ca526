import { describeFault } from "island-escrow/table";
import { checkupsOf } from "../../monitor/checkups.ts";
import { mailCheckupsOf } from "../../monitor/mail-checkups.ts";
import { command } from "../command.ts";

export const doctor = command({}, async (context) => {
  const checkups = { ...checkupsOf(context), ...(context.mail && mailCheckupsOf(context.mail)) };
  const checks = await Promise.all(
    Object.entries(checkups).map(([name, checkup]) =>
      checkup().then(
        (detail) => ({ name, ok: true, detail }),
        (error: unknown) => ({ name, ok: false, detail: describeFault(error) }),
      ),
    ),
  );
  const ok = checks.every((check) => check.ok);
  const lines = checks.map(({ name, ok, detail }) => `${ok ? "ok    " : "FAILED"}  ${name.padEnd(9)} ${detail}`);
  return { lines, json: { ok, checks }, hasFailed: !ok };
});
