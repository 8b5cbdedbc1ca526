// The buttons that copy the text before them.
const THANKS_MS = 2_000;

async function copy(button: Element): Promise<void> {
  const text = button.previousElementSibling as Element;
  // Where the browser refuses, as it does without https, the reader can still copy the selection.
  getSelection()?.selectAllChildren(text);
  await navigator.clipboard.writeText(text.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), THANKS_MS);
}

export function offerCopying(): void {
  for (const button of document.querySelectorAll("[data-copy]"))
    button.addEventListener("click", () => void copy(button).catch(() => {}));
}
