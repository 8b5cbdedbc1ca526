import { useEffect } from "preact/hooks";
import { printable } from "../../protocol/text.ts";

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${printable(title)} · Island Escrow`), [title]);
}
