// Other people's words and addresses. Spans count code points, where JavaScript's strings count UTF-16 units.

import { el } from "./dom.js";
import { day, languageName } from "./format.js";

export function clip(text, length) {
  const kept = Array.from(text.slice(0, 2 * length)).slice(0, length).join("");
  return kept.length < text.length ? `${kept}…` : kept;
}

/** A name that cannot reorder the words around it, whichever way it is written. */
export const named = (name) => el("bdi", clip(name, 80));

export const sameName = (one, other) => one.toLowerCase() === other?.toLowerCase();

/** The code points of `text` from `start` to `end`, with each `{span, wrap}` applied. Spans may overlap. */
export function marked(text, marks, start = 0, end = Infinity) {
  const letters = Array.from(text.slice(0, 2 * end + 1));
  const last = Math.min(end, letters.length);
  const cuts = new Set([start, last, ...marks.flatMap(({ span }) => span)]);
  const edges = [...cuts].filter((cut) => start <= cut && cut <= last).sort((a, b) => a - b);
  const pieces = edges.slice(1).map((to, index) =>
    marks
      .filter(({ span }) => span[0] <= edges[index] && to <= span[1])
      .reduce((inner, { wrap }) => wrap(inner), letters.slice(edges[index], to).join("")),
  );
  return [pieces, last < letters.length && "…"];
}

export const bold = (span) => ({ span, wrap: (inner) => el("b", inner) });

/** A passage that links to its document, with `marks` in bold, from the code point `from`. */
export const quotation = (href, passage, marks, language, from) =>
  el("a.text", { href, dir: "auto", lang: language ?? "" }, passage.trim() ? marked(passage, marks.map(bold), from) : "(no text)");

/** A link to a document's address, named by its host, if that address is http or https. */
export function source(address) {
  const url = URL.canParse(address) && new URL(address);
  if (!["http:", "https:"].includes(url.protocol)) return null;
  return el("a.source", { href: url.href, target: "_blank", rel: "noopener noreferrer" }, url.hostname.replace(/^www\./, ""));
}

/** When and where a document was published. */
export const origin = ({ date, undated, url, channel, language }) => [
  el("time", { dateTime: date }, undated ? `no date, scored ${day(date)}` : day(date)),
  source(url),
  channel && channel !== "default" && named(channel),
  language && language !== "en" && el("span", languageName(language)),
];
