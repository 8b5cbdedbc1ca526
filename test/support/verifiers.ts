// Stand-ins for Sourcify (its apiv2.yaml), Blockscout (its Etherscan-style API) and Etherscan (its API v2). Like the real
// ones, they compare what they are sent with the chain.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { getBytes, hexlify, id } from "ethers";
import { ROOT } from "./files.ts";

export const BLOCKSCOUT_KEY = "proapi_SecretBlockscoutKey";

const released = (version, name) => JSON.parse(readFileSync(join(ROOT, `contracts/releases/${version}`, name), "utf8"));
const RELEASES = [1, 2].map((n) => ({ input: released(n, "input.json"), ...released(n, "bytecode.json") }));

/**
 * Whether `input` compiles to the code at `address`, immutables aside. Compiling takes seconds, and releases.test.ts
 * shows that the release's own input compiles to its record. So this takes that very input, and no other.
 */
async function matches(chain, address, input, version, identifier) {
  const given = [input, version.replace(/^v/, ""), identifier];
  const release = RELEASES.find((one) => isDeepStrictEqual(given, [one.input, one.compiler, one.contract]));
  if (!release) return false;
  const code = Buffer.from(getBytes(await chain.provider.getCode(address)));
  for (const start of Object.values(release.immutables).flat()) code.fill(0, start, start + 32);
  return hexlify(code) === release.runtimeCode;
}

/**
 * `service.script` holds what to do instead for the next requests: `[status, body, headers]`, "drop", or null for the
 * usual. A job stays pending for `service.pending` polls.
 */
async function standIn(path, handle) {
  const service = { script: [], requests: [], verified: new Set(), jobs: new Map(), pending: 1 };
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const seen = { method, headers, url: new URL(request.url, service.url), body: await text(request) };
    service.requests.push(seen);
    const reply = service.script.shift() ?? (await handle(seen, service));
    if (reply === "drop") return response.destroy();
    const [status, body, more] = reply;
    const isPage = typeof body === "string";
    response.writeHead(status, { "content-type": isPage ? "text/html" : "application/json", ...more });
    response.end(isPage ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(service, {
    url: `http://127.0.0.1:${server.address().port}${path}`,
    methods: () => service.requests.map(({ method }) => method).join(" "),
    stop: () => server.close().closeAllConnections(),
  });
}

export const sourcifyError = (customCode, message = customCode) => ({ customCode, message, errorId: randomUUID() });

export const startSourcify = (chain) =>
  standIn("/server", async ({ method, url, headers, body }, service) => {
    const [, first, address] = /^\/server\/v2\/verify\/([^/]+)(?:\/(0x[0-9a-f]{40}))?$/i.exec(url.pathname) ?? [];
    if (method === "POST" && address) {
      const isJson = headers["content-type"] === "application/json";
      const { stdJsonInput, compilerVersion, contractIdentifier, creationTransactionHash } = isJson && JSON.parse(body);
      const wellFormed =
        stdJsonInput?.language &&
        /^v?\d+\.\d+\.\d+/.test(compilerVersion) &&
        contractIdentifier?.includes(":") &&
        /^(0x[0-9a-f]{64})?$/.test(creationTransactionHash ?? "");
      if (!wellFormed) return [400, sourcifyError("invalid_parameter")];
      if (first !== String(chain.chainId)) return [400, sourcifyError("unsupported_chain")];
      if (service.verified.has(address)) return [409, sourcifyError("already_verified")];
      const verificationId = randomUUID();
      const good = await matches(chain, address, stdJsonInput, compilerVersion, contractIdentifier);
      service.jobs.set(verificationId, { address, good, polls: 0 });
      return [202, { verificationId }];
    }
    if (method !== "GET" || !first || address) return [404, sourcifyError("route_not_found")];

    const job = service.jobs.get(first);
    if (!job) return [404, sourcifyError("job_not_found")];
    const isJobCompleted = job.polls++ >= service.pending;
    const match = isJobCompleted && job.good ? "exact_match" : null;
    if (match) service.verified.add(job.address);
    const contract = { match, creationMatch: match, runtimeMatch: match, chainId: String(chain.chainId) };
    const error = isJobCompleted && !match ? sourcifyError("no_match", "The bytecodes differ.") : undefined;
    return [200, { isJobCompleted, verificationId: first, contract: { ...contract, address: job.address }, error }];
  });

export const blockscoutSays = (result) => [200, { status: "1", message: "OK", result }];
export const blockscoutError = (message) => [200, { status: "0", message, result: message }];

export const startBlockscout = (chain) =>
  standIn(`/api?apikey=${BLOCKSCOUT_KEY}`, async ({ url, body }, service) => {
    const given = Object.fromEntries([...url.searchParams, ...new URLSearchParams(body)]);
    if (url.pathname !== "/api") return [404, "<html>Not found</html>"];
    if (given.apikey !== BLOCKSCOUT_KEY) return [401, { error: "Unauthorized" }];
    if (given.module !== "contract") return [400, { status: "0", message: "Unknown module", result: null }];

    if (given.action === "checkverifystatus") {
      const job = service.jobs.get(given.guid);
      if (!job) return blockscoutSays("Unknown UID");
      if (job.polls++ < service.pending) return blockscoutSays("Pending in queue");
      if (job.good) service.verified.add(job.address);
      return blockscoutSays(job.good ? "Pass - Verified" : "Fail - Unable to verify");
    }
    if (given.action !== "verifysourcecode") return [400, { status: "0", message: "Unknown action", result: null }];
    if (given.codeformat !== "solidity-standard-json-input") return blockscoutError("Missing codeformat field");
    const missing = ["sourceCode", "contractaddress", "contractname", "compilerversion"].find((name) => !given[name]);
    if (missing) return blockscoutError(`${missing} is required.`);
    const { contractaddress: address, sourceCode, compilerversion, contractname } = given;
    if (service.verified.has(address)) return blockscoutError("Smart-contract already verified.");
    const guid = id(randomUUID()).slice(2, 50);
    const good = await matches(chain, address, JSON.parse(sourceCode), compilerversion, contractname);
    service.jobs.set(guid, { address, good, polls: 0 });
    return blockscoutSays(guid);
  });

export const ETHERSCAN_KEY = "SECRET7ETHERSCAN4KEY9Q2W8E5R1T6Y3U";
export const etherscanError = (result) => [200, { status: "0", message: "NOTOK", result }];

/** It reads the constructor's arguments from `service.argumentField`, and compares them with the creation's. */
export const startEtherscan = (chain) =>
  standIn("/v2/api", async ({ method, url, body }, service) => {
    const [query, form] = [url.searchParams, new URLSearchParams(body)];
    const given = Object.fromEntries([...query, ...form]);
    if (url.pathname === "/api")
      return etherscanError("You are using a deprecated V1 endpoint, switch to Etherscan API V2");
    if (url.pathname !== "/v2/api") return [404, "<html>Not found</html>"];
    if (query.get("chainid") !== String(chain.chainId))
      return etherscanError("Missing or unsupported chainid parameter (required for v2 api)");
    if (given.apikey !== ETHERSCAN_KEY) return etherscanError("Invalid API Key");

    if (given.module === "contract" && given.action === "checkverifystatus") {
      const job = service.jobs.get(given.guid);
      if (!job) return etherscanError("Unknown UID");
      if (job.polls++ < service.pending) return etherscanError("Pending in queue");
      if (job.fault) return etherscanError(`Fail - Unable to verify. ${job.fault}`);
      service.verified.add(job.address);
      return blockscoutSays("Pass - Verified");
    }
    if (given.module !== "contract" || given.action !== "verifysourcecode" || method !== "POST")
      return etherscanError("Error! Missing Or invalid Action name");
    const { contractaddress: address, sourceCode, compilerversion, contractname, codeformat } = given;
    if (codeformat !== "solidity-standard-json-input" || !compilerversion.startsWith("v"))
      return etherscanError("Invalid Or Not supported solc version or code format");
    if (service.verified.has(address)) return etherscanError("Contract source code already verified");
    const [first] = await chain.provider.getLogs({ address, fromBlock: 0 });
    if (!first) return etherscanError(`Unable to locate ContractCode at ${address}`);

    const { data } = await chain.provider.getTransaction(first.transactionHash);
    const job = { address, polls: 0 };
    if (given[service.argumentField ?? "constructorArguments"] !== data.slice(-256))
      job.fault = "Please check if the correct constructor argument was entered.";
    if (!(await matches(chain, address, JSON.parse(sourceCode), compilerversion, contractname)))
      job.fault = "Compiled contract deployment bytecode does NOT match the transaction deployment bytecode.";
    const guid = id(randomUUID()).slice(2, 52);
    service.jobs.set(guid, job);
    return blockscoutSays(guid);
  });
