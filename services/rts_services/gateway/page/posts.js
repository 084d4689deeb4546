// The posts behind a number. They come from the archive, so the list is whole however much else is published.

import { correction } from "./corrections.js";
import { $, el } from "./dom.js";
import { noPosts } from "./figures.js";
import { capital, labelName, plural, when } from "./format.js";
import { pages } from "./pages.js";
import { changed, scope, to, toPost } from "./route.js";
import { clip, named, origin, quotation, sameName } from "./text.js";

const POSTS_A_PAGE = 50;
const MOST_TAGS = 6;

const pause = $("#pause");
pause.onclick = () => (pause.textContent = paused() ? "Pause" : "Resume");
const paused = () => pause.textContent === "Resume";

/** New posts would move the ones that are being read, or the one that is about to be corrected. */
export const held = () => paused() || scrollY > innerHeight / 2 || $("#posts .correct:hover");

export async function draw({ target, label, site, since, until, theme, aspect, aspect_label, q, sort, after, offset }, get) {
  const query = { ...scope(), aspect, aspect_label, q, sort, after, limit: POSTS_A_PAGE };
  const { total, next, posts } = await get("posts", query);
  if (!total) return el(".card", noPosts());
  const about = [
    label && (target || label === "unsupported" ? ` ${labelName(label)}` : ` judged ${label}`),
    target && [label && label !== "unsupported" ? " toward " : " about ", named(target)],
    site && [" on ", named(site)],
    aspect.length > 0 && [aspect_label === "positive" ? ", praising " : ", complaining of ", el("q", named(theme ?? aspect[0]))],
    when({ since, until }),
  ];
  const anyTheme = changed({ theme: null, aspect: null, aspect_label: null });
  return el(
    "section.card",
    el("header", el("h2", el("span.total", plural(total, "post")), about), aspect.length > 0 && el("a.quiet", { href: anyTheme }, "Any theme")),
    el("ol.posts", posts.map((post) => item(post, target))),
    pages({ offset, shown: posts.length, total, after: next }),
  );
}

function item(post, target) {
  const others = post.targets.filter(({ name }) => !sameName(name, target));
  const tag = ({ name, label }) => el(`a.tag.${label}`, { href: to("posts", { target: name }) }, named(name), ` ${labelName(label)}`);
  // A corrected post keeps its place until the list is drawn again, so that a slip can be undone.
  const { choice, undo, status } = correction(post.key, post, target, (result) => {
    const { label, corrected } = result.targets.find(({ name }) => sameName(name, target)) ?? result;
    row.replaceWith(item({ ...post, label, corrected }, target));
  });
  const row = el(
    "li",
    el(`.verdict.${post.label}`, el("span.dot", capital(labelName(post.label))), undo && el("span.quiet", "corrected")),
    el("", words(post), el(".byline", origin(post), others.slice(0, MOST_TAGS).map(tag))),
    el(".correct", { title: "Correct this verdict" }, choice, undo, status),
  );
  return row;
}

/** The title and the passage. A text starts with its title, which is shown only once. */
function words({ key, title, passage, marks, span, language }) {
  const heading = title !== passage && title;
  const from = heading && passage.startsWith(`${heading} `) ? Array.from(heading).length + 1 : 0;
  return [heading && el("h3", { dir: "auto", lang: language ?? "" }, clip(heading, 200)), quotation(toPost(key, span), passage, marks, language, from)];
}
