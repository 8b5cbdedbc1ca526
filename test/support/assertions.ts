// Chai, made stricter where its defaults would let a wrong value pass, and with one more assertion about errors.
import { isDeepStrictEqual } from "node:util";
import { Assertion, config, expect, use } from "chai";
import chaiAsPromised from "chai-as-promised";

use(chaiAsPromised);

// Chai's own comparison takes a class's instance for a plain object, and a Buffer for a Uint8Array.
config.deepEqual = isDeepStrictEqual;
config.truncateThreshold = 0;

// Chai's own would match `undefined` as the word.
Assertion.overwriteMethod(
  "match",
  (match) =>
    function (...args) {
      expect(this._obj, "what is matched").to.be.a("string");
      return match.apply(this, args);
    },
);

function expectLike(error, fields) {
  for (const [name, wanted] of Object.entries(fields)) {
    const field = expect(error[name], `the ${name} of "${error}"`);
    if (wanted instanceof RegExp) field.to.match(wanted);
    else field.to.deep.equal(wanted);
  }
}

/** `await expect(promise).to.be.rejectedLike({ code: "relay_off", message: /off/ })`. A RegExp matches, others equal. */
Assertion.addMethod("rejectedLike", async function (fields) {
  expectLike(await expect(this._obj).to.be.rejected, fields);
});
