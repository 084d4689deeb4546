// The report for the current filters: totals, the trend, and each brand's complaints and praise.

import { change } from "./change.js";
import { chart, charted } from "./chart.js";
import { card, el } from "./dom.js";
import { figure, noPosts } from "./figures.js";
import { LABELS, addDays, capital, count, days, percent, plural } from "./format.js";
import { pages } from "./pages.js";
import { changed, scope, to } from "./route.js";
import { named } from "./text.js";
import { findThemes, themes } from "./themes.js";

const BRANDS_A_PAGE = 12;
const MOST_BRANDS = 1000;
const BRIEF = { themes: 3, quotes: 0 };
const FULL = { themes: 10, quotes: 1 };

export async function draw({ target, label, since, interval, scale, offset }, get) {
  const [brands, silent] = target ? [[], []] : await brandsHere(get);
  const shown = brands.slice(offset, offset + BRANDS_A_PAGE);
  const [report, unscored] = await Promise.all([
    get("report", { ...scope(), interval, brand: shown, ...(shown.length ? BRIEF : FULL) }),
    label ? 0 : get("posts", { ...scope(), label: "unsupported", limit: 1 }).then(({ total }) => total),
  ]);
  if (!report.counts.documents && !shown.length) return el(".card", noPosts(), notes([unscoredNote(unscored)]));

  const periods = since ? report.series : charted(report.series);
  const trend = ({ series }, brand) =>
    periods.length > 0 && chart({ series: series.slice(-periods.length), interval: report.interval, target: brand, shares: scale === "share" });
  const scaleLink = (words, value) => el("a", { href: changed({ scale: value, offset: offset || null }), ariaCurrent: value === scale }, words);
  const total = figure(report.counts.documents, {}, el("span", "Posts"), el("strong", count(report.counts.documents)));
  return [
    el(
      "section.card.headline",
      el(
        "header",
        el("h2", target ? named(target) : "All posts"),
        report.since && el("p.quiet", `${days(report)}, by ${report.interval}`),
        el("nav.choice", { ariaLabel: "Scale" }, scaleLink("Posts"), scaleLink("Share", "share")),
      ),
      el(".tiles", total, LABELS.map((each) => tile(report.counts, target, each))),
      trend(report, target),
      change(report, target),
      notes([olderNote(report.counts, periods), unscoredNote(unscored), undatedNote(report.counts)]),
    ),
    shown.length
      ? [
          el("h2.divider", "Brands"),
          el(".brands", report.brands.map((brand) => brandCard(brand, trend(brand, brand.name)))),
          pages({ offset, shown: shown.length, total: brands.length, size: BRANDS_A_PAGE }),
        ]
      : card(["What people say", target && [" about ", named(target)]], findThemes(report.counts, target), themes(report, target)),
    silent.length > 0 && el(".tags", el("a", { href: to("watch") }, "Watched, with no posts here:"), silent.map((name) => el("span.tag", named(name)))),
    !target && !shown.length && !silent.length && el("p.quiet", el("a", { href: to("watch") }, "Watch a brand"), " to see its own trend, complaints and praise here."),
  ];
}

function brandCard(brand, trend) {
  const { name, counts } = brand;
  return el(
    "article.card.brand",
    el("header", el("h3", el("a", { href: to("overview", { target: name }) }, named(name))), figure(counts.documents, { target: name }, plural(counts.documents, "post"))),
    el(".tiles", ["negative", "positive"].map((label) => tile(counts, name, label))),
    trend,
    change(brand, name),
    findThemes(counts, name),
    themes(brand, name),
  );
}

/** What the figures or the chart leave out. */
const notes = (all) => el("ul.notes", all.filter(Boolean).map((note) => el("li", note)));

function olderNote({ documents }, periods) {
  const older = periods.reduce((left, period) => left - period.documents, documents);
  return periods.length > 0 && older > 0 && ["Older than the chart: ", figure(older, { until: addDays(periods[0].since, -1) }, plural(older, "post"))];
}

const unscoredNote = (number) => number > 0 && ["Not scored, being empty or in an unsupported language: ", figure(number, { label: "unsupported" }, plural(number, "post"))];
const undatedNote = ({ undated }) => undated > 0 && "Posts with no date count on their day of scoring.";

/** The brands with posts under these filters, the watched and then the busiest first; and the watched with none. */
async function brandsHere(get) {
  const [list, { rows }] = await Promise.all([get("watch"), get("counts", { ...scope(), label: null, by: "target", limit: MOST_BRANDS })]);
  const watched = new Set(list.map(({ name }) => name.toLowerCase()));
  const rank = (name) => Number(!watched.has(name.toLowerCase()));
  const present = new Set(rows.map(({ name }) => name.toLowerCase()));
  const silent = rows.length < MOST_BRANDS ? list.filter(({ name }) => !present.has(name.toLowerCase())) : [];
  return [rows.map(({ name }) => name).sort((a, b) => rank(a) - rank(b)), silent.map(({ name }) => name)];
}

function tile(counts, target, label) {
  const [number, share] = [counts[label], percent(counts[label] / counts.documents || 0)];
  return figure(number, { target, label }, el(`span.dot.${label}`, capital(label)), el("strong", share), el("span.quiet", plural(number, "post")));
}
