import type { Hex } from "viem";
import { facts, form, hex, muted } from "../components/basics.ts";
import { fill, h } from "../dom.ts";
import type { Session } from "../session.ts";

/** Signs the Join proof, for the visitor to copy. It is never sent anywhere. */
export function joinForm({ act }: Session, sign: (handle: string) => Promise<Hex>): HTMLElement {
  const proof = h("div", { ariaLive: "polite" });
  // A phone's capital letter or trailing space would make a proof for another handle.
  const input = h("input", { required: true, autocapitalize: "off", spellcheck: false, oninput: () => fill(proof) });
  const submit = (): void =>
    act(async () => {
      const handle = input.value.trim();
      fill(proof, facts("facts", [[`The proof for ${handle}`, hex(await sign(handle))]]));
    });
  return h(
    "details",
    {},
    h("summary", {}, "Prove that this wallet is yours"),
    form(
      submit,
      muted("A referee may ask for this, so that nobody else can claim a seat on your deposit. It costs nothing."),
      h("label", {}, "Your handle, such as your email address", input),
      h("button", {}, "Sign the proof"),
      proof,
    ),
  );
}
