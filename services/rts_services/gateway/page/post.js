// One document: where it came from, its text with the passage in sight, and its verdicts to correct.

import { correction } from "./corrections.js";
import { $, card, el, empty } from "./dom.js";
import { redraw } from "./panel.js";
import { clip, named, origin } from "./text.js";
import { aspects, facts, highlighted, reasons } from "./verdict.js";

/** Drawing again would lose the reader's place in the text. */
export const held = () => true;

export async function draw({ key, at, timezone }, get) {
  if (!key) return el(".card", empty("This link names no post"));
  const post = await get(`posts/${encodeURIComponent(key)}`, { timezone });
  const { result } = post;
  const passage = at?.match(/^(\d+)-(\d+)$/)?.slice(1).map(Number);
  // There is nothing to point out if the passage is all of the text.
  const isWhole = passage && passage[1] - passage[0] >= Array.from(result.text.trim()).length;
  const title = result.title ? clip(result.title, 300) : post.site ? `A post on ${post.site}` : "A post";
  return el(
    ".document",
    el(
      "article.card",
      el("h2", { dir: "auto", lang: (result.title && result.language) || "" }, title),
      el(".byline", origin({ ...result, ...post }), el("bdi", `id ${clip(String(result.id), 40)}`)),
      highlighted(result, isWhole ? undefined : passage, afterTitle(result.text, title)),
      aspects(result),
    ),
    card("Verdicts", verdicts(post)),
    card("Why", facts(result), reasons(result)),
  );
}

function verdicts({ key, result }) {
  const row = (verdict, target) => {
    const { choice, undo, status } = correction(key, verdict, target, redraw);
    return el(
      "li",
      { role: "group", ariaLabel: target ? `Toward ${target}` : "The whole post" },
      el("header", el("strong", target ? ["Toward ", named(target)] : "The whole post"), undo && el("span", el("span.flag.neutral", "corrected"), " ", undo)),
      choice,
      status,
    );
  };
  const brands = result.targets.filter(({ label }) => label !== "absent");
  return [
    el("ul.corrections", row(result), brands.map((brand) => row(brand, brand.name))),
    el("p.quiet", "Press a label to correct a verdict. The correction holds for this text wherever it comes again."),
  ];
}

/** Where the text goes on after its title, which is shown once, as the heading. In code points. */
function afterTitle(text, title) {
  const opening = `${title}\n\n`;
  return text.startsWith(opening) ? Array.from(opening).length : 0;
}

/** The text scrolls within its own box, so that the title, date and source stay in sight too. */
export function drawn() {
  const passage = $("#post .passage");
  const box = passage?.closest("blockquote");
  box?.scrollTo({ top: passage.offsetTop - box.clientHeight / 4 });
}
