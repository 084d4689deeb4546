// One result in full: the verdict, the weighted terms in their text, the evidence and the cases.

import { post } from "./api.js";
import { $, clip, el, link, marked, onSubmit, panel, percent, side, signed, spaced } from "./dom.js";

const SHOWN_CHARACTERS = 100_000;
// A weak term is listed, but not highlighted. Where weights are logits, those from FULL up look alike.
const FAINT = 0.25;
const FULL = 1.5;
const EXAMPLES = [
  ["The Norvane is a joy to use, and the screen is gorgeous. I wish I could say the same for the Quillo, which is flimsy and painfully slow.", "Norvane, Quillo"],
  ["We waited an hour for cold soup, and nobody apologised. Not worth the money, and I won't be back.", ""],
  ["I did not expect to love a book about moss, but it is warm, funny and never dull.", ""],
];

/** The paper's algorithm has a scale of its own. In the other profiles, the evidence sums to the logit. */
const inLogits = (result) => result.profile !== "paper";

const draw = panel($("#verdict"));

/** Show the result that `load` resolves to, from elsewhere on the page. */
export async function open(load) {
  await draw(async () => describe(await load()));
  $("#verdict").scrollIntoView({ block: "nearest" });
}

export function start() {
  const form = $("#judge form");
  const { text, targets, profile, example } = form.elements;
  const score = () =>
    draw(async () => {
      const names = targets.value.split(",").filter((name) => name.trim());
      return describe(await post("score", { text: text.value, targets: names, profile: profile.value }));
    });
  let turn = 0;
  example.onclick = () => {
    [text.value, targets.value] = EXAMPLES[turn++ % EXAMPLES.length];
    score();
  };
  onSubmit(form, score);
  profile.onchange = () => text.value && score();
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  draw(async () => el("p.empty", "The verdict appears here, with the words and the labelled reviews behind it. Paste a text, try an example, or pick a document from the feed."));
}

export function highlighted(result, length) {
  const strongest = Math.max(...result.terms.map(({ weight }) => Math.abs(weight)), 1e-9);
  const strength = (weight) => Math.min(Math.abs(weight) / (inLogits(result) ? FULL : strongest), 1);
  const terms = result.terms
    .filter(({ weight }) => strength(weight) >= FAINT)
    .map(({ span, weight }) => ({
      span,
      wrap: (inner) => el(`mark.${side(weight)}`, { title: signed(weight), vars: { strength: strength(weight) } }, inner),
    }));
  const mentions = result.targets.flatMap(({ spans }) => spans).slice(0, 200);
  return marked(result.text, [...mentions.map((span) => ({ span, wrap: (inner) => el("b", inner) })), ...terms], length);
}

function describe(result) {
  const facts = [
    result.score != null && ["Score", signed(result.score)],
    result.confidence != null && ["Sure of sign", percent(Math.min(result.confidence, 0.99))],
    result.intensity != null && ["Intensity", percent(result.intensity)],
    result.domains.length > 0 && ["Nearest domain", spaced(result.domains[0].name)],
    result.language && ["Language", result.language],
    result.reason && ["Reason", result.reason],
  ].filter(Boolean);
  return [
    el(
      `.summary.${result.label}`,
      el(
        "",
        el("strong.label", result.label),
        result.score != null && el(".gauge", { vars: { at: (result.score + 1) / 2 } }),
      ),
      el("dl", facts.map(([name, value]) => el("", el("dt", name), el("dd", value)))),
    ),
    result.text.trim() !== "" && el("blockquote.text", { dir: "auto", tabIndex: 0 }, highlighted(result, SHOWN_CHARACTERS)),
    el(".tags", result.targets.map(target), link(result.url)),
    result.evidence && el(".reasons", el("", el("h3", "Evidence"), evidence(result)), el("", el("h3", "Closest cases"), cases(result))),
  ];
}

function target({ name, label, score, spans }) {
  const said = label === "absent" || !spans.length ? "not mentioned" : `${label} ${score == null ? "" : signed(score)}`;
  return el(`span.tag.${label}`, el("bdi", clip(name, 60)), " ", el("span", said));
}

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
  if (!result.cases.length) return el("p.quiet", "No labelled review shares this text’s terms.");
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
