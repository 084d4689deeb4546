// The strongest views for and against a subject.

import { get } from "./api.js";
import { $, clip, el, link, marked, onSubmit, panel, plural, signed } from "./dom.js";
import { open } from "./verdict.js";

const form = $("#views form");
const draw = panel($("#sides"));

export function start() {
  onSubmit(form, () => draw(search));
  draw(async () => el("p.empty", "Search the archive for a subject, and read the strongest views on each side."));
}

async function search() {
  const views = await get("search", { q: form.q.value, limit: 10 });
  const apart = views.together ? "" : ", with the words far apart";
  const [said, none] = [`${plural(views.matches, "document")}${apart}`, !views.matches];
  $("#views-count").textContent = none ? "" : views.matches >= 10_000 ? `At least ${said}` : said;
  if (none) return el("p.empty", "No archived document holds all of these words.");
  return [column("For", "positive", views.positive), column("Against", "negative", views.negative)];
}

function column(title, label, views) {
  return el(`.${label}`, el("h3", title), views.length ? el("ol", views.map(view)) : el("p.quiet", "Nobody, so far."));
}

function view({ score, passage, marks, id, key, title, url, date }) {
  const load = async () => {
    const [result] = await get("results", { key });
    if (!result) throw new Error("This document has left the archive.");
    return result;
  };
  const text = marked(passage, marks.map((span) => ({ span, wrap: (inner) => el("b", inner) })), 600);
  return el(
    "li",
    el("button.plain.text", { dir: "auto", onclick: () => open(load) }, text),
    el(".byline", el("span.score", signed(score)), link(url) ?? el("bdi", clip(title || String(id), 60)), el("span.last", date)),
  );
}
