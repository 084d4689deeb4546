// Counts that are links to the posts that they count, and what to say when there are none.

import { el, empty, prose } from "./dom.js";
import { LABELS, count } from "./format.js";
import { FILTERS, here, to } from "./route.js";

/** `filters` narrow the current ones to the posts that were counted. A zero has none, and so is no link. */
export function figure(number, filters, ...words) {
  const content = words.length ? words : count(number);
  return number ? el("a.figure", { href: to("posts", filters) }, content) : el("span.figure", content);
}

/** One bar, divided by label. It repeats figures that stand beside it, so it is for the mouse and the eye alone. */
export function split(counts, filters) {
  const part = (label) =>
    el(`a.${label}`, { href: to("posts", { ...filters, label }), tabIndex: -1, title: `${count(counts[label])} ${label}`, vars: { size: counts[label] } });
  return el(".split", { ariaHidden: true }, LABELS.filter((label) => counts[label]).map(part));
}

export function noPosts() {
  const state = here();
  if ([...FILTERS, "q", "theme"].some((name) => state[name])) {
    return empty("No posts match", "Widen the dates, or ", el("a", { href: `#view=${state.view}` }, "clear the filters"), ".");
  }
  const watch = el("a", { href: to("watch") }, "Name the brands to watch");
  return empty("No posts yet", watch, prose(", then send posts with `rts publish FILE`. They appear here as they are scored."));
}
