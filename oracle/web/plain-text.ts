// Preact never turns a string into markup. With this, a string cannot hide or reorder what stands around it either.
import { options } from "preact";
import { printable } from "../protocol/text.ts";

options.vnode = (node) => {
  // Each string among an element's children becomes a node of its own, whose `props` is that string.
  const text = node as { props: unknown };
  if (typeof text.props === "string") text.props = printable(text.props);
};
