// What every bundle does first.
import "./no-eval.ts";
import "./plain-text.ts";
import { type ComponentChildren, render } from "preact";
import { readSite, SiteContext } from "./site.ts";
import { PromptProvider } from "./wallet/prompt.tsx";
import { WalletProvider } from "./wallet/session.tsx";

export function start(page: ComponentChildren): void {
  document.body.replaceChildren();
  render(
    <SiteContext.Provider value={readSite()}>
      <WalletProvider>
        <PromptProvider>{page}</PromptProvider>
      </WalletProvider>
    </SiteContext.Provider>,
    document.body,
  );
}
