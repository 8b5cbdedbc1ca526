// A property says nothing about what its values never reach.
import { expect } from "chai";
import * as fc from "fast-check";
import { GAME_STATUSES } from "../../../oracle/protocol/documents.ts";
import { ROUTES } from "../../../oracle/protocol/messages.ts";
import { histories } from "../../support/model/contract.ts";
import { plays } from "../../support/model/game.ts";
import { RUNS } from "../../support/model/properties.ts";

const found = async (values, collect) => [...new Set((await fc.sample(values, RUNS)).flatMap(collect))];

describe("the models of games/", () => {
  it("give histories with every event, and with every end of a game", async () => {
    const names = await found(histories, ({ events }) => events.map(({ name }) => name));
    expect(names).to.have.members(
      "Rotated Opened Deposited Locked Settled Cancelled Refunded Credited Claimed".split(" "),
    );
    const ends = await found(histories, (contract) =>
      [...contract.games.keys()].map((gameId) => contract.status(gameId)),
    );
    expect(ends).to.have.members(["open", "locked", "settled", "cancelled", "expired"]);
  });

  it("play games through every status", async () => {
    expect(await found(plays, ({ moments }) => moments.map(({ status }) => status))).to.have.members(GAME_STATUSES);
  });

  it("have each kind of message both taken and refused", async () => {
    const answers = await found(plays, ({ offers }) => offers.map(({ signed, taken }) => `${signed.type} ${taken}`));
    expect(answers).to.have.members(Object.keys(ROUTES).flatMap((type) => [`${type} true`, `${type} false`]));
  });
});
