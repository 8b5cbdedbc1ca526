// Anyone can write the referee's address in a From header. Only its domain can make its DKIM signature.
import { dkimVerify, type DKIMResult } from "mailauth";

/** Otherwise a rival could pass on a letter that the referee wrote to them. */
const isWrittenTo = (address: string, { signingHeaders }: DKIMResult): boolean =>
  (signingHeaders?.headers ?? [])
    .map((header) => header.toLowerCase().split(/[\s:<>]+/))
    .some(([name, ...words]) => name === "to" && words.includes(address.toLowerCase()));

/** Whether the referee's domain, or one above it, has signed this mail to `address`. Throws where DNS cannot tell. */
export async function isGenuine(raw: Buffer, referee: string, address: string): Promise<boolean> {
  const { results, fromFields } = await dkimVerify(raw);
  const domain = referee.toLowerCase().replace(/.*@/, ".");
  const signatures = results
    .filter(({ signingDomain }) => domain.endsWith(`.${signingDomain?.toLowerCase()}`))
    .filter((signature) => isWrittenTo(address, signature));
  if (signatures.some(({ status }) => status.result === "pass" && !status.underSized)) return fromFields === 1;
  if (signatures.some(({ status }) => status.result === "temperror"))
    throw new Error("DNS did not give the referee's DKIM key.");
  return false;
}
