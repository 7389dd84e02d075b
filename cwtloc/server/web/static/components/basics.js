// Small parts that every tab uses.

import { h } from "../dom.js";
import { go, link } from "../state.js";

export const Button = (text, onclick, more = {}) => h.button({ type: "button", key: text, onclick, ...more }, text);
export const Primary = (text, onclick, more = {}) => Button(text, onclick, { class: "primary", ...more });
export const Field = (label, control) => h.label({ class: "field" }, h.span(label), control);
export const Note = (...children) => h.p({ class: "note" }, children);
export const Buttons = (...children) => h.div({ class: "buttons" }, children);
export const Card = (title, ...children) => h.section({ class: "card", key: title }, h.h2(title), children);
export const Rows = (...rows) => h.ul({ class: "rows" }, rows);
export const More = (summary, ...children) => h.details(h.summary(summary), children);

export function Row(key, title, detail, ...buttons) {
  return h.li({ key }, h.strong(title), Buttons(buttons), h.small(detail));
}

export function Link(text, values, more = {}) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    go(values);
  };
  return h.a({ href: link(values), onclick, ...more }, text);
}

// Choices are [text, whether it is chosen, what choosing it does].
export function Chips(label, choices) {
  const chips = choices.map(([text, isChosen, choose]) =>
    h.button({ type: "button", "aria-pressed": isChosen, onclick: choose }, text),
  );
  return h.div(
    { class: "chips", role: "group", "aria-label": label },
    chips.length ? [h.span({ "aria-hidden": true }, label), chips] : [],
  );
}

// A tab starts afresh, but for the family and the device.
export const tab = (name, more = {}) => ({
  tab: name,
  building: null,
  floor: null,
  room: null,
  mode: null,
  tool: null,
  receiver: null,
  ...more,
});
