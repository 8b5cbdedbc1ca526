// The plain transfers that people want back. The oracle's list is only a lead: the wallet's own node must show each.
import type { VNode } from "preact";
import { approveReturn } from "../../client/approver/decide.ts";
import { formatStray } from "../../escrow/stray.ts";
import { EXCHANGE_WARNING, type ReturnDocument } from "../../protocol/returns.ts";
import { Button, Card, Facts, Hash, Muted } from "../components/basics.tsx";
import { useSite } from "../site.ts";
import { chainOf } from "../wallet/chain.ts";
import type { Connection } from "../wallet/connection.ts";
import { useAct } from "../wallet/prompt.tsx";
import { deskOf } from "./checks.ts";
import { ApproverGate, useApprover } from "./gate.tsx";

interface ReturnsProps {
  returns: ReturnDocument[];
  onSent: () => Promise<void>;
}

export function Returns({ returns, onSent }: ReturnsProps): VNode {
  const site = useSite();
  const act = useAct();
  const check = useApprover();
  const { approver } = check;

  function approve(connection: Connection, shown: ReturnDocument): void {
    const { transferHash, transferIndex, asset, wallet, amount } = shown;
    const message = { transferHash, transferIndex, asset, wallet, amount };
    const pins = { ...site, client: chainOf(connection).client };
    act(
      (errand) => approveReturn(deskOf(site, connection, errand), pins, message).then(onSent),
      `return ${transferHash} ${transferIndex}`,
    );
  }

  return (
    <Card title={`Sent by mistake (${returns.length})`}>
      <Muted>Before you are asked to sign, your wallet checks the transfer on the chain. {EXCHANGE_WARNING}</Muted>
      {returns.map((one) => (
        <div key={`${one.transferHash} ${one.transferIndex}`}>
          <Facts
            rows={[
              ["Amount", formatStray(one)],
              ["Back to", <Hash value={one.wallet} />],
              ["Transfer", <Hash value={one.transferHash} />],
            ]}
          />
          {one.status === "returning" && <Muted>Approved, and not on the chain yet.</Muted>}
          {one.status === "awaiting_approval" && approver && (
            <Button onPress={() => approve(approver, one)}>Return {formatStray(one)}</Button>
          )}
        </div>
      ))}
      <ApproverGate check={check} purpose="to approve a return" />
    </Card>
  );
}
