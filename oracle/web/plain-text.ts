// Preact never turns a string into markup. With this, a string cannot hide or reorder what stands around it either.
import { type ComponentChildren, h, options } from "preact";
import { printable } from "../protocol/text.ts";

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u.source;
/** Right-to-left words, with what can stand inside one name. */
const RUN = new RegExp(String.raw`(${RIGHT_TO_LEFT}(?:[ '\-\u0640\u200c]*${RIGHT_TO_LEFT}|\p{M})*)`, "u");

/** Left alone in a sentence of ours, two such names swap places, and a number that follows one moves in front of it. */
function isolate(children: ComponentChildren): ComponentChildren {
  if (Array.isArray(children)) return children.map(isolate);
  if (typeof children !== "string" || !RUN.test(children)) return children;
  // Splitting by a group leaves each run at an odd place.
  const parts = children.split(RUN).map((part, i) => (i % 2 === 1 ? h("bdi", null, part) : part));
  return h("span", null, parts);
}

options.vnode = (vnode) => {
  // Each string among an element's children becomes a node of its own, whose `props` is that string.
  const node = vnode as { type: unknown; props: string | { dir?: string; children?: ComponentChildren } };
  if (typeof node.props === "string") {
    node.props = printable(node.props);
    return;
  }
  // Someone's own words keep the direction in which they were written.
  const isOwnWords = node.type === "bdi" || node.props.dir === "auto";
  if (typeof node.type === "string" && !isOwnWords) node.props.children = isolate(node.props.children);
};
