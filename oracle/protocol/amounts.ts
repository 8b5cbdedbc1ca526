import { formatUnits, parseUnits } from "viem";

export const USDC_DECIMALS = 6;

/** Base units as a bare decimal number of USDC, with at least two places: "2.50", "1.542857". */
export function usdcDecimal(amount: bigint): string {
  const [whole, fraction = ""] = formatUnits(amount, USDC_DECIMALS).split(".");
  return `${whole}.${fraction.padEnd(2, "0")}`;
}

/** The same with its thousands apart, for people: "12,000.00". */
export const usdcGrouped = (amount: bigint): string => usdcDecimal(amount).replace(/\d(?=(\d{3})+\.)/g, "$&,");

/** Base units as people read them: "2.50 USDC". */
export const formatUsdc = (amount: bigint): string => `${usdcGrouped(amount)} USDC`;

/** USDC as people type it ("1", "2.50", "1 USDC", "$1,000.00"), in base units. It never rounds and never guesses. */
export function parseUsdc(typed: string): bigint {
  const bare = typed.trim().replace(/^\$\s*|\s*USDC$/gi, "");
  // Commas can only be grouping thousands where a point follows, or where there are several.
  const grouped = /^[1-9]\d{0,2}((,\d{3})+\.\d+|(,\d{3}){2,})$/.test(bare);
  const number = grouped ? bare.replaceAll(",", "") : bare;

  if (/^\d+,\d+$/.test(number)) {
    const readings = `${number.replace(",", "")} or ${number.replace(",", ".")}`;
    throw new RangeError(
      `"${bare}" is ambiguous, since a comma can group thousands or mark decimals: write ${readings}.`,
    );
  }
  if (!/^(\d+\.?\d*|\.\d+)$/.test(number)) throw new RangeError("An amount is a number of USDC, such as 1 or 2.50.");
  if (/\.\d{6}\d*[1-9]/.test(number))
    throw new RangeError(`"${bare}" has more than USDC's ${USDC_DECIMALS} decimal places.`);
  return parseUnits(number, USDC_DECIMALS);
}
