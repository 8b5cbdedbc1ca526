// The message that asks a referee for a seat. Its Join proof shows that a handle owns a wallet.
// The page only signs and keeps the proof. The visitor sends it.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Game } from "../../protocol/documents.ts";
import { handleFor, isJoinedByMail, mailtoWith, seatRequestLines } from "../../protocol/seat-request.ts";
import { Button, Facts, Form, Muted, Name } from "../components/basics.tsx";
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
  const { account: wallet } = connection;
  const joinUrl = game?.announcement?.joinUrl ?? "";
  const isByMail = isJoinedByMail(joinUrl);
  const [typed, setTyped] = useKept(`handle ${gameId} ${wallet}`);
  const handle = handleFor(typed, joinUrl);
  const [proof, setProof] = useKept(`proof ${gameId} ${wallet} ${handle}`);

  async function sign(errand: Errand): Promise<void> {
    if (!handle) throw new Error("Type your handle first. It is the name by which the referee knows you.");
    setProof(await browserPlayer(site, connection, errand).signJoin({ gameId, handle }));
  }

  return (
    <Form onSubmit={() => proof || act(sign, `join ${wallet} ${handle}`)}>
      <label>
        {isByMail ? "Your handle: the email address that you will write from" : "Your handle, as the referee knows you"}
        <input
          required
          inputMode={isByMail ? "email" : "text"}
          autocapitalize="off"
          spellcheck={false}
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
      </label>
      {proof ? (
        <Message key={proof} lines={seatRequestLines({ wallet, gameId, proof })} handle={handle} joinUrl={joinUrl} />
      ) : (
        <>
          <Button kind="main">Sign the join proof</Button>
          <Muted>
            It shows the referee that this deposit is yours, and costs nothing. The page then writes the message that
            asks for your seat.
          </Muted>
        </>
      )}
    </Form>
  );
}

function Message({ lines, handle, joinUrl }: { lines: string[]; handle: string; joinUrl: string }): VNode {
  const isByMail = isJoinedByMail(joinUrl);
  const recipient = isByMail ? <Name>{new URL(joinUrl).pathname}</Name> : joinUrl && <Address url={joinUrl} />;
  return (
    <>
      <p>To get a seat, send this whole message.</p>
      <Facts
        rows={[
          ["From", <Name>{handle}</Name>],
          ["To", recipient || "The game's referee"],
        ]}
      />
      <div class="message">
        {lines.map((line) => (
          <code>{line}</code>
        ))}
      </div>
      {isByMail && (
        <a class="button main" href={mailtoWith(joinUrl, lines)}>
          Open it in your mail app
        </a>
      )}
      <CopyButton text={lines.join("\n")} isMain={!isByMail} />
    </>
  );
}

function CopyButton({ text, isMain }: { text: string; isMain: boolean }): VNode {
  const [outcome, setOutcome] = useState("");
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied.");
    } catch {
      setOutcome("This browser does not let the page copy. Select the message, and copy it yourself.");
    }
  }
  return (
    <>
      <Button kind={isMain ? "main" : "quiet"} onPress={() => void copy()}>
        Copy the message
      </Button>
      <p class="muted" role="status">
        {outcome}
      </p>
    </>
  );
}
