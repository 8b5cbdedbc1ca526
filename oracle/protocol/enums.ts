// The contract's enums, by their numbers.

export const STATUSES = ["none", "open", "locked", "settled", "cancelled", "expired"] as const;

export const STAKES = ["none", "held", "seated"] as const;
