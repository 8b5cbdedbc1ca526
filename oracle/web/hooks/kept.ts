// Text that outlasts a reload. A phone often reloads a tab on the way back from a wallet's app.
import { useState } from "preact/hooks";
import { useSite } from "../site.ts";

/** A browser may refuse storage altogether. The text then lasts as long as the page. */
const inMemory = new Map<string, string>();

function read(key: string): string {
  try {
    return inMemory.get(key) ?? localStorage.getItem(key) ?? "";
  } catch {
    return "";
  }
}

function write(key: string, text: string): void {
  inMemory.set(key, text);
  try {
    if (text) localStorage.setItem(key, text);
    else localStorage.removeItem(key);
  } catch {
    // It is in memory.
  }
}

/** Like `useState` for a string that starts empty. Each escrow has its own names. */
export function useKept(name: string): [string, (text: string) => void] {
  const { chainId, escrow } = useSite();
  const key = `island-escrow ${chainId} ${escrow} ${name}`;
  const [, setChanges] = useState(0);
  function keep(text: string): void {
    write(key, text);
    setChanges((count) => count + 1);
  }
  return [read(key), keep];
}
