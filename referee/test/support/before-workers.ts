// Programs are installed once, before any worker starts. A second install would fail on the lock of the first.

export async function mochaGlobalSetup() {
  await import("../../../test/support/chromium.ts");
  await import("./servers.ts");
}
