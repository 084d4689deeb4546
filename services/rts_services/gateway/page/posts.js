// The posts behind a number. They come from the archive, so the list is whole however much else is published.

import { $, el } from "./dom.js";
import { noPosts } from "./figures.js";
import { plural } from "./format.js";
import { pages } from "./pages.js";
import { changed, scope, to, toPost } from "./route.js";
import { clip, named, origin, quotation } from "./text.js";

const POSTS_A_PAGE = 50;
const MOST_TAGS = 6;

const pause = $("#pause");
pause.onclick = () => (pause.textContent = paused() ? "Pause" : "Resume");
const paused = () => pause.textContent === "Resume";

/** New posts would move the ones that are being read. */
export const held = () => paused() || scrollY > innerHeight / 2;

export async function draw({ target, label, theme, aspect, aspect_label, q, sort, after, offset }, get) {
  const query = { ...scope(), aspect, aspect_label, q, sort, after, limit: POSTS_A_PAGE };
  const { total, next, posts } = await get("posts", query);
  if (!total) return el(".card", noPosts());
  const about = [
    target && [label ? ` ${label} toward ` : " about ", named(target)],
    !target && label && ` judged ${label}`,
    aspect.length > 0 && [aspect_label === "positive" ? ", praising " : ", complaining of ", el("q", named(theme ?? aspect[0]))],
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
  const others = post.targets.filter(({ name }) => name.toLowerCase() !== target?.toLowerCase());
  const tag = ({ name, label }) => el(`a.tag.${label}`, { href: to("posts", { target: name }) }, named(name), ` ${label}`);
  return el(
    `li.${post.label}`,
    el(".verdict", el("span.dot", post.label), post.corrected && el("span.quiet", "corrected")),
    el(
      "",
      post.title && el("h3", { dir: "auto" }, clip(post.title, 200)),
      quotation(toPost(post.key, post.span), post.passage, post.marks, post.language),
      el(".byline", origin(post), others.slice(0, MOST_TAGS).map(tag)),
    ),
  );
}
