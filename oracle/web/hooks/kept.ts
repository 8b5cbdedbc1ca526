// Text that outlasts a reload. A phone often reloads a tab on the way back from a wallet's app.
import { useState } from "preact/hooks";
import { type Site, useSite } from "../site.ts";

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

/** Each escrow has its own names. One that is not set has the empty text. */
export function keptBy({ chainId, escrow }: Site): {
  get(name: string): string;
  set(name: string, text: string): void;
} {
  const keyOf = (name: string): string => `island-escrow ${chainId} ${escrow} ${name}`;
  return { get: (name) => read(keyOf(name)), set: (name, text) => write(keyOf(name), text) };
}

/** Like `useState` for a string that starts empty. */
export function useKept(name: string): [string, (text: string) => void] {
  const kept = keptBy(useSite());
  const [, setChanges] = useState(0);
  function keep(text: string): void {
    kept.set(name, text);
    setChanges((count) => count + 1);
  }
  return [kept.get(name), keep];
}
