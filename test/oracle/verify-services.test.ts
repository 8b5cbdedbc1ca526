import { expect } from "chai";
import { NETWORKS } from "../../oracle/rpc/networks.ts";
import { UsageError } from "../../oracle/settings/files.ts";
import { loadSettings } from "../../oracle/settings/settings.ts";
import { servicesOf } from "../../oracle/settings/verify-services.ts";

describe("the services that verify chooses", () => {
  const choose = (network, given, only) => servicesOf(loadSettings(given), NETWORKS[network], only);
  const own = "http://127.0.0.1/";

  it("are the public ones on Base, with Basescan only where there is a key", () => {
    const keyless = { sourcify: "https://sourcify.dev/server", blockscout: "https://base-sepolia.blockscout.com/api" };
    const { services, skipped } = choose("base-sepolia", {});
    expect(services).to.deep.equal(keyless);
    expect(skipped).to.match(/it takes an API key/);
    expect(choose("base-sepolia", { etherscanKey: "KEY" })).to.deep.equal({
      services: { ...keyless, etherscan: { url: "https://api.etherscan.io/v2/api", key: "KEY" } },
      skipped: undefined,
    });
  });

  it("are just the one that is asked for, at the URL that is set", () => {
    expect(choose("base", { blockscoutUrl: own, etherscanKey: "KEY" }, "blockscout")).to.deep.equal({
      services: { sourcify: undefined, blockscout: own },
      skipped: undefined,
    });
  });

  it("are never public ones for a local chain", () => {
    const key = { etherscanKey: "KEY" };
    const { services, skipped } = choose("local", { ...key, sourcifyUrl: own });
    expect(services).to.deep.equal({ sourcify: own, blockscout: undefined });
    expect(skipped).to.match(/does not know a local chain/);
    expect(() => choose("local", key)).to.throw(UsageError, /Give ISLAND_SOURCIFY_URL or ISLAND_BLOCKSCOUT_URL/);
    expect(() => choose("local", key, "etherscan")).to.throw(UsageError, /Give ISLAND_ETHERSCAN_URL/);
  });
});
