// Checks that need nothing from the operator: of a whole deployment, and of one game's receipt.
export { BytecodeMismatch, checkBytecode } from "../escrow/identity/bytecode.ts";
export { checkCreation } from "../escrow/identity/creation.ts";
export { connect } from "../rpc/connection.ts";
export { parseReceipt, type Receipt, receiptSchema } from "../protocol/receipt.ts";
export { auditEscrow, type AuditOptions, type AuditReport } from "./audit.ts";
export type { Check } from "./check.ts";
export { type ReceiptOptions, type ReceiptReport, verifyReceipt } from "./receipt.ts";
