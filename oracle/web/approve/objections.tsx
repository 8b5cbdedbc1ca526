// The approver's two ways of saying no: rejecting a result, and calling the whole game off.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Hex, zeroHash } from "viem";
import { LIMITS } from "../../protocol/messages.ts";
import { Button, Form, Muted, Notice, Tick } from "../components/basics.tsx";
import { useKept } from "../hooks/kept.ts";
import { useSite } from "../site.ts";
import { type Errand, useAct } from "../wallet/prompt.tsx";
import type { GameSigner } from "./approval.tsx";
import { signAndSend } from "./checks.ts";

/** Any character that can be seen. */
const VISIBLE = /[^\s\p{C}\p{Z}]/u;

export function Rejection({ signer, resultHash }: { signer: GameSigner; resultHash: Hex }): VNode {
  const site = useSite();
  const act = useAct();
  const { gameId, connection, onSent } = signer;
  const [typed, setTyped] = useKept(`reason ${gameId}`);
  const fold = useRef<HTMLDetailsElement>(null);
  // A reason that was begun earlier is shown at once. From then on, only the visitor folds it.
  useLayoutEffect(() => void fold.current?.toggleAttribute("open", typed !== ""), []);
  const [isBlank, setIsBlank] = useState(false);

  async function reject(errand: Errand): Promise<void> {
    const reason = typed.trim().toWellFormed();
    await signAndSend(site, connection, errand, { type: "Rejection", message: { gameId, resultHash, reason } });
    setTyped("");
    fold.current?.removeAttribute("open");
    await onSent();
  }

  function submit(): void {
    const hasWords = VISIBLE.test(typed);
    setIsBlank(!hasWords);
    if (hasWords) act(reject);
  }

  return (
    <details ref={fold}>
      <summary>Reject this result</summary>
      <Form onSubmit={submit}>
        <label>
          Reason, which is public
          <textarea
            maxLength={LIMITS.reason}
            rows={3}
            value={typed}
            onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          />
        </label>
        {isBlank && <Notice tone="bad" title="Give a reason, so that the referee knows what to correct." />}
        <Button>Sign the rejection</Button>
      </Form>
    </details>
  );
}

export function CallOff({ signer }: { signer: GameSigner }): VNode {
  const site = useSite();
  const act = useAct();
  const { gameId, connection, onSent } = signer;
  const [ticked, setTicked] = useState<string[]>([]);
  // A Void that names no result cancels the game whatever its referee has sent.
  const message = { gameId, resultHash: zeroHash };
  const submit = (): void =>
    act((errand) => signAndSend(site, connection, errand, { type: "Void", message }).then(onSent));

  return (
    <details>
      <summary>Call this game off</summary>
      <Form onSubmit={submit}>
        <Muted>This voids the game. Every deposit goes back in full, and the house gets no fee.</Muted>
        <Tick tone="warn" value="final" ticked={ticked} onChange={setTicked}>
          Nobody will win, and this is final
        </Tick>
        <Button disabled={ticked.length === 0}>Void the game</Button>
      </Form>
    </details>
  );
}
