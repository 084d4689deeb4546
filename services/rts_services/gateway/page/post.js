// One document: where it came from, its text with the passage in sight, and its verdicts to correct.

import { corrections } from "./corrections.js";
import { $, card, el, empty } from "./dom.js";
import { clip, origin } from "./text.js";
import { aspects, facts, highlighted, reasons } from "./verdict.js";

/** Drawing again would lose the reader's place in the text. */
export const held = () => true;

export async function draw({ key, at, timezone }, get) {
  if (!key) return el(".card", empty("This link names no post"));
  const post = await get(`posts/${encodeURIComponent(key)}`, { timezone });
  const { result } = post;
  const passage = at?.match(/^(\d+)-(\d+)$/)?.slice(1).map(Number);
  return el(
    ".document",
    el(
      "article.card",
      el("h2", { dir: "auto" }, result.title ? clip(result.title, 300) : "Untitled post"),
      el(".byline", origin({ ...result, ...post }), el("bdi", `id ${clip(String(result.id), 40)}`)),
      highlighted(result, passage),
      aspects(result),
    ),
    card("Verdicts", corrections(post)),
    card("Why", facts(result), reasons(result)),
  );
}

/** The text scrolls within its own box, so that the title, date and source stay in sight too. */
export function drawn() {
  const passage = $("#post .passage");
  const box = passage?.closest("blockquote");
  box?.scrollTo({ top: passage.offsetTop - box.clientHeight / 4 });
}
