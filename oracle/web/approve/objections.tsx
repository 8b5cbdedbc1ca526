// The approver's two ways of saying no: rejecting a result, and calling the whole game off.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Hex } from "viem";
import { callOff, reject } from "../../client/approver/decide.ts";
import { LIMITS } from "../../protocol/messages.ts";
import { Button, Form, Muted, Notice, Tick } from "../components/basics.tsx";
import { useKept } from "../hooks/kept.ts";
import { useSite } from "../site.ts";
import { type Errand, useAct } from "../wallet/prompt.tsx";
import type { GameSigner } from "./approval.tsx";
import { deskOf } from "./checks.ts";

/** Any character that can be seen. */
const VISIBLE = /[^\s\p{C}\p{Z}]/u;

const reasonIn = (typed: string): string => (VISIBLE.test(typed) ? typed.trim().toWellFormed() : "");

function ReasonField({
  label,
  text,
  onChange,
}: {
  label: string;
  text: string;
  onChange: (text: string) => void;
}): VNode {
  return (
    <label>
      {label}
      <textarea
        maxLength={LIMITS.reason}
        rows={3}
        value={text}
        onInput={({ currentTarget }) => onChange(currentTarget.value)}
      />
    </label>
  );
}

export function Rejection({ signer, resultHash }: { signer: GameSigner; resultHash: Hex }): VNode {
  const site = useSite();
  const act = useAct();
  const { gameId, connection, onSent } = signer;
  const [typed, setTyped] = useKept(`reason ${gameId}`);
  const fold = useRef<HTMLDetailsElement>(null);
  // A reason that was begun earlier is shown at once. From then on, only the visitor folds it.
  useLayoutEffect(() => void fold.current?.toggleAttribute("open", typed !== ""), []);
  const [isBlank, setIsBlank] = useState(false);

  async function send(errand: Errand): Promise<void> {
    await reject(deskOf(site, connection, errand), { gameId, resultHash, reason: reasonIn(typed) });
    setTyped("");
    fold.current?.removeAttribute("open");
  }

  function submit(): void {
    const hasWords = reasonIn(typed) !== "";
    setIsBlank(!hasWords);
    // After a failure too, the page has something new to show: that the oracle lacks the rejection.
    if (hasWords) act((errand) => send(errand).finally(onSent), `reject ${resultHash}`);
  }

  return (
    <details ref={fold}>
      <summary>Reject this result</summary>
      <Form onSubmit={submit}>
        <ReasonField label="Reason, which is public" text={typed} onChange={setTyped} />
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
  const [typed, setTyped] = useKept(`void's reason ${gameId}`);

  async function send(errand: Errand): Promise<void> {
    await callOff(deskOf(site, connection, errand), gameId, reasonIn(typed));
    setTyped("");
  }
  const submit = (): void => act((errand) => send(errand).finally(onSent), "void");

  return (
    <details>
      <summary>Call this game off</summary>
      <Form onSubmit={submit}>
        <Muted>This voids the game. Every deposit goes back in full, and the house gets no fee.</Muted>
        <ReasonField label="Why, for the players to read (optional)" text={typed} onChange={setTyped} />
        {reasonIn(typed) && <Muted>Your wallet asks twice: for these words, and then for the void.</Muted>}
        <Tick tone="warn" value="final" ticked={ticked} onChange={setTicked}>
          Nobody will win, and this is final
        </Tick>
        <Button disabled={ticked.length === 0}>Void the game</Button>
      </Form>
    </details>
  );
}
