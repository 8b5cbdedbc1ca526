// /returns: asking for money back that was sent to the escrow by a plain transfer.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Hex } from "viem";
import { formatStray } from "../../escrow/stray.ts";
import { bytes32, decode } from "../../protocol/fields.ts";
import { Problem } from "../../protocol/problems.ts";
import { EXCHANGE_WARNING, type ReturnDocument } from "../../protocol/returns.ts";
import { Button, Card, Facts, Form, Hash, Lookup, Muted, Notice } from "../components/basics.tsx";
import { Live } from "../components/layout.tsx";
import { OracleTrouble } from "../components/trouble.tsx";
import { useLive } from "../hooks/live.ts";
import { useTitle } from "../hooks/title.ts";
import { useSite } from "../site.ts";
import { explainFailure } from "../wallet/errors.ts";

const TITLE = "Money sent by mistake";

const STATUS_TITLES: Record<ReturnDocument["status"], string> = {
  awaiting_approval: "Waiting for a person to approve it",
  returning: "Approved, and on its way back",
  returned: "Returned",
};

export function ReturnsPage(): VNode {
  const { oracle } = useSite();
  const [typed, setTyped] = useState("");
  const [outcome, setOutcome] = useState<{ hash?: Hex; error?: unknown }>({});
  const { hash, error } = outcome;
  useTitle(TITLE);

  async function request(): Promise<void> {
    const hash = decode(bytes32, typed.trim(), "The transaction's hash");
    await oracle.requestReturn(hash);
    setOutcome({ hash });
  }

  return (
    <Live>
      <h1>{TITLE}</h1>
      <p>A plain transfer of USDC or USDbC to the escrow is no deposit, and buys no seat. Ask here to have it back.</p>
      <Muted>{EXCHANGE_WARNING}</Muted>
      <Form onSubmit={() => void request().catch((error: unknown) => setOutcome({ error }))}>
        <Lookup label="The hash of the transfer's transaction" value={typed} onInput={setTyped}>
          <Button kind="main">Ask for it back</Button>
        </Lookup>
      </Form>
      {error !== undefined && (
        <Notice tone="bad" title={explainFailure(error)}>
          {error instanceof Problem && error.code !== "invalid_message" && error.document.hint}
        </Notice>
      )}
      {hash && <Progress hash={hash} />}
    </Live>
  );
}

function Progress({ hash }: { hash: Hex }): VNode {
  const live = useLive((oracle) => oracle.returns(hash), hash);
  return (
    <>
      <OracleTrouble of={live} />
      {live.value?.map((one) => (
        <Card key={String(one.transferIndex)} title={STATUS_TITLES[one.status] ?? one.status}>
          <Facts
            rows={[
              ["Amount", formatStray(one)],
              ["Back to", <Hash value={one.wallet} />],
              ["The return's transaction", one.transactionHash && <Hash value={one.transactionHash} />],
            ]}
          />
        </Card>
      ))}
    </>
  );
}
