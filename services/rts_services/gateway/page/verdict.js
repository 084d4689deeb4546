// The parts of a result: its text with what weighed in it, its figures, the evidence and the cases.

import { el } from "./dom.js";
import { languageName, percent, side, signed, spaced } from "./format.js";
import { bold, clip, marked, named } from "./text.js";

const SHOWN_CHARACTERS = 100_000;
const MOST_MARKS = 200;
// A weak term is listed, but not highlighted. Where weights are logits, those from FULL up look alike.
const FAINT = 0.25;
const FULL = 1.5;

/** The paper's algorithm has a scale of its own. In the other profiles, the evidence sums to the logit. */
const inLogits = (result) => result.profile !== "paper";

/** Names in bold, what weighed, and the `passage` if there is one. */
function marksOf(result, passage) {
  const mentions = result.targets.flatMap(({ spans }) => spans).slice(0, MOST_MARKS);
  const marks = [...mentions.map(bold), ...weighed(result)];
  return passage ? [...marks, { span: passage, wrap: (inner) => el("span.passage", inner) }] : marks;
}

/** The text from the code point `from`, with its marks. Of a very long one, the part around `passage`. */
export function highlighted(result, passage, from = 0) {
  const start = passage?.[1] > SHOWN_CHARACTERS ? Math.max(passage[0] - SHOWN_CHARACTERS / 2, from) : from;
  const shown = marked(result.text, marksOf(result, passage), start, start + SHOWN_CHARACTERS);
  const quoted = el("blockquote.text", { dir: "auto", lang: result.language ?? "", tabIndex: 0 }, start > from && "…", shown);
  return quoted.textContent.trim() && quoted;
}

/** Marks for the terms, or for whole sentences where a language has no terms. */
function weighed(result) {
  const parts = result.terms.length ? result.terms : result.passages.map(({ span, score }) => ({ span, weight: score }));
  const full = inLogits(result) ? FULL : Math.max(...parts.map(({ weight }) => Math.abs(weight)));
  const strength = (weight) => Math.min(Math.abs(weight) / full, 1);
  const mark = (weight) => (inner) => el(`mark.${side(weight)}`, { title: signed(weight), vars: { strength: strength(weight) } }, inner);
  return parts.filter(({ weight }) => strength(weight) >= FAINT).map(({ span, weight }) => ({ span, wrap: mark(weight) }));
}

export function facts(result) {
  const known = [
    result.score != null && ["Score", signed(result.score)],
    result.confidence != null && ["Sure of sign", percent(Math.min(result.confidence, 0.99))],
    result.intensity != null && ["Intensity", percent(result.intensity)],
    result.score != null && ["Domain", spaced(result.topic.split(".").at(-1))],
    result.language && ["Language", languageName(result.language)],
    result.reason && ["Reason", result.reason],
  ];
  return el("dl.facts", known.filter(Boolean).map(([name, value]) => el("", el("dt", name), el("dd", value))));
}

export function aspects(result) {
  const group = (title, label) => {
    const terms = new Set(result.aspects?.filter((aspect) => aspect.label === label).map(({ term }) => term));
    return terms.size > 0 && el(".tags", el("h3", title), [...terms].slice(0, MOST_MARKS).map((term) => el(`span.tag.${label}`, named(term))));
  };
  return [group("Faults", "negative"), group("Praises", "positive")];
}

export const reasons = (result) =>
  result.evidence &&
  el(".reasons", el("", el("h3", "Evidence"), evidence(result)), result.cases.length > 0 && el("", el("h3", "Closest cases"), cases(result)));

function evidence(result) {
  const { terms, evidence: parts } = result;
  const rest = {
    "other terms": parts.other_terms,
    // The encoder is left out where it was not asked.
    ...(parts.encoder ? { encoder: parts.encoder } : {}),
    cases: parts.cases,
    bias: parts.bias,
  };
  const rows = [
    ...terms.map(({ term, weight }) => [el("bdi", { title: clip(term, 200) }, clip(term, 200)), weight]),
    ...(inLogits(result) ? Object.entries(rest).map(([name, weight]) => [el("i", name), weight]) : []),
  ];
  const longest = Math.max(...rows.map(([, weight]) => Math.abs(weight)), inLogits(result) ? 1 : 1e-9);
  return el(
    "ul.evidence",
    rows.map(([name, weight]) =>
      el(`li.${side(weight)}`, name, el("span.bar", { vars: { size: Math.abs(weight) / longest } }), el("span.number", signed(weight))),
    ),
  );
}

function cases(result) {
  return el(
    "ul.cases",
    result.cases.map(({ id, domain, rating, similarity, excerpt }) =>
      el(
        `li.${side(Math.trunc((rating - 3) * 2))}`,
        el(
          ".byline",
          el("span.stars", { role: "img", ariaLabel: `${rating} of 5 stars`, vars: { share: rating / 5 } }, "★★★★★"),
          el("bdi", { title: id }, spaced(domain)),
          el("span.last", `similarity ${similarity.toFixed(2)}`),
        ),
        el("p.text", { dir: "auto" }, excerpt),
      ),
    ),
  );
}
