// island-escrow/env: .env alone. It loads next to nothing, for a command that must start quickly.
export { readEnvFile, readEnvText, UsageError } from "./files.ts";
