// The Join proof, which shows a referee that a handle owns a wallet. The page only signs and keeps it, and sends nothing.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Game } from "../../protocol/documents.ts";
import { Button, Facts, Form, Hash, Muted } from "../components/basics.tsx";
import { useKept } from "../hooks/kept.ts";
import { useSite } from "../site.ts";
import type { Connection } from "../wallet/connection.ts";
import { browserPlayer } from "../wallet/player.ts";
import { type Errand, useAct } from "../wallet/prompt.tsx";
import { Address } from "./cards.tsx";

interface JoinProps {
  connection: Connection;
  gameId: bigint;
  game: Game | undefined;
}

export function JoinProof({ connection, gameId, game }: JoinProps): VNode {
  const site = useSite();
  const act = useAct();
  const owner = `${gameId} ${connection.account}`;
  const [typed, setTyped] = useKept(`handle ${owner}`);
  // A trailing space, as a phone adds one, would make a proof for another handle.
  const handle = typed.trim();
  const [proof, setProof] = useKept(`proof ${owner} ${handle}`);
  const joinUrl = game?.announcement?.joinUrl;

  async function sign(errand: Errand): Promise<void> {
    if (!handle) throw new Error("Type your handle first. It is the name by which the referee knows you.");
    setProof(await browserPlayer(site, connection, errand).signJoin({ gameId, handle }));
  }

  return (
    <Form onSubmit={() => proof || act(sign)}>
      <label>
        Your handle, such as your email address
        <input
          required
          autocapitalize="off"
          spellcheck={false}
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
      </label>
      {proof ? (
        <>
          <Facts
            rows={[
              [`The join proof for ${handle}`, <Hash value={proof} />],
              ["Send it, with your wallet's address, to", joinUrl ? <Address url={joinUrl} /> : "the game's referee"],
            ]}
          />
          <CopyButton key={proof} text={proof} />
        </>
      ) : (
        <>
          <Button kind="main">Sign the join proof</Button>
          <Muted>It shows the referee that this deposit is yours, so nobody else can claim it. It costs nothing.</Muted>
        </>
      )}
    </Form>
  );
}

function CopyButton({ text }: { text: string }): VNode {
  const [outcome, setOutcome] = useState("");
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied.");
    } catch {
      setOutcome("This browser does not let the page copy. Select the proof, and copy it yourself.");
    }
  }
  return (
    <>
      <Button kind="main" onPress={() => void copy()}>
        Copy the proof
      </Button>
      <p class="muted" role="status">
        {outcome}
      </p>
    </>
  );
}
