// What the workers of a parallel run share is set up once, before any of them starts.
// Left to them, a second install would fail on the lock of the first, or run a program that is half unpacked.

/** Each of these modules does its work as it loads. */
export async function mochaGlobalSetup() {
  await import("./chromium.ts");
  await import("./postgres.ts");
  await import("../../scripts/pages.js");
}
