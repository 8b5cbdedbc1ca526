import { expect } from "chai";
import { fullRecordSchema, deploymentRecordSchema } from "../../oracle/protocol/deployment-record.ts";
import { parseReceipt, receiptSchema } from "../../oracle/protocol/receipt.ts";
import { messageSchemas } from "../../oracle/protocol/v1/messages.ts";
import { readFixture } from "../support/release.ts";

describe("version 1", () => {
  const receipts = readFixture("receipts.json");

  it("reads the release's receipts, with every type of message, and writes them again byte for byte", () => {
    const types = receipts.flatMap(({ messages }) => messages.map(({ type }) => type));
    expect([...new Set(types)]).to.have.members(Object.keys(messageSchemas));
    for (const receipt of receipts)
      expect(JSON.stringify(receiptSchema.encode(parseReceipt(receipt)))).to.equal(JSON.stringify(receipt));
  });

  it("has the release's fields, values and limits, in a receipt and in each message", () => {
    expect(receiptSchema.toJSONSchema({ io: "input" })).to.deep.equal(readFixture("receipt-schema.json"));
  });

  for (const status of ["signed", "deployed"]) {
    it(`reads the release's record of a deployment that is ${status}, and loses no field`, () => {
      const record = readFixture(`record-${status}.json`);
      expect(record.status).to.equal(status);
      expect(fullRecordSchema.encode(fullRecordSchema.parse(record))).to.deep.equal(record);
      expect(deploymentRecordSchema.safeParse(record).success).to.equal(status === "deployed");
    });
  }
});
