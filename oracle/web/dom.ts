// The only way that a page makes elements. A string always becomes printable text, and never markup.
import { printable } from "../protocol/text.ts";

export type Child = Node | string | false | null | undefined | Child[];

type Tags = HTMLElementTagNameMap;

function nodesOf(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (!child) return [];
  return [typeof child === "string" ? printable(child) : child];
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...nodesOf(children));
}

export function h<Tag extends keyof Tags>(tag: Tag, properties: Partial<Tags[Tag]>, ...children: Child[]): Tags[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, children);
  return element;
}
