// The strongest views for and against a subject.

import { el, empty } from "./dom.js";
import { signed } from "./format.js";
import { scope, to, toPost } from "./route.js";
import { origin, quotation } from "./text.js";

const VIEWS_A_SIDE = 10;

// Each search has the encoder judge its passages, which is too dear to repeat unasked.
export const held = () => true;

export async function draw({ q }, get) {
  if (!q) return el(".card", empty("What do people say about…", "Type a subject, and read the strongest views on each side."));
  const views = await get("search", { ...scope(), q, limit: VIEWS_A_SIDE });
  if (!views.matches) return el(".card", empty("No posts match", "No post under these filters holds all of these words."));
  return el(
    "section.card",
    el("header", el("h2", "Views on ", el("q", el("bdi", q))), el("a.quiet", { href: to("posts", { q }) }, "Every post with these words")),
    !views.together && el("p.quiet", "No post has these words together, so these have them far apart."),
    el(".sides.views", column("Against", "negative", views.negative), column("For", "positive", views.positive)),
    el("p.quiet", "Each passage is judged on this subject alone. Those that take no side are left out."),
  );
}

const column = (title, label, views) => el(`.${label}`, el("h3", title), views.length ? el("ol", views.map(item)) : el("p.quiet", "No such view was found."));

const item = (view) =>
  el("li", quotation(toPost(view.key, view.span), view.passage, view.marks, view.language), el(".byline", el("span.score", signed(view.score)), origin(view), !view.exact && el("span", "not the exact phrase")));
