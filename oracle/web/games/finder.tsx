import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button, Form, Lookup, Notice } from "../components/basics.tsx";
import { useSite } from "../site.ts";
import { explainFailure } from "../wallet/errors.ts";
import { pathOfSearch } from "./search.ts";

export function Finder(): VNode {
  const { root } = useSite();
  const [typed, setTyped] = useState(new URLSearchParams(location.search).get("search") ?? "");
  const [complaint, setComplaint] = useState("");
  function find(): void {
    try {
      location.assign(root + pathOfSearch(typed));
      setComplaint("");
    } catch (error) {
      setComplaint(explainFailure(error));
    }
  }

  return (
    <Form onSubmit={find}>
      <Lookup label="Find a game by its id, name or title, or a wallet's games" value={typed} onInput={setTyped}>
        <Button>Find</Button>
      </Lookup>
      {complaint && <Notice tone="bad" title={complaint} />}
    </Form>
  );
}
