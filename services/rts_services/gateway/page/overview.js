// The report for the current filters: totals, the trend, and each brand's complaints and praise.

import { change } from "./change.js";
import { chart } from "./chart.js";
import { card, el, prose } from "./dom.js";
import { figure, noPosts } from "./figures.js";
import { LABELS, capital, count, days, percent, plural } from "./format.js";
import { pages } from "./pages.js";
import { changed, scope, to } from "./route.js";
import { named } from "./text.js";
import { findThemes, themes } from "./themes.js";

const BRANDS_A_PAGE = 12;
const MOST_BRANDS = 1000;
const BRIEF = { themes: 3, quotes: 0 };
const FULL = { themes: 10, quotes: 1 };

export async function draw({ target, interval, scale, offset }, get) {
  const [brands, silent] = target ? [[], []] : await brandsHere(get);
  const shown = brands.slice(offset, offset + BRANDS_A_PAGE);
  const report = await get("report", { ...scope(), interval, brand: shown, ...(shown.length ? BRIEF : FULL) });
  if (!report.counts.documents && !shown.length) return el(".card", noPosts());

  const trend = ({ series }, brand) => series.length > 0 && chart({ series, interval: report.interval, target: brand, shares: scale === "share" });
  const brandCard = (brand) =>
    el(
      "article.card.brand",
      el(
        "header",
        el("h3", el("a", { href: to("overview", { target: brand.name }) }, named(brand.name))),
        figure(brand.counts.documents, { target: brand.name }, plural(brand.counts.documents, "post")),
      ),
      el(".tiles", ["negative", "positive"].map((label) => tile(brand.counts, brand.name, label))),
      trend(brand, brand.name),
      change(brand, brand.name),
      themes(brand, brand.name),
    );
  const total = figure(report.counts.documents, {}, el("span", "Posts"), el("strong", count(report.counts.documents)));
  return [
    el(
      "section.card.headline",
      el(
        "header",
        el("h2", target ? named(target) : "All posts"),
        report.since && el("p.quiet", `${days(report)}, by ${report.interval}`),
        el("nav.choice", { ariaLabel: "Scale" }, [["Posts"], ["Share", "share"]].map(([words, value]) => el("a", { href: changed({ scale: value, offset: offset || null }), ariaCurrent: value === scale }, words))),
      ),
      el(".tiles", total, LABELS.map((label) => tile(report.counts, target, label))),
      trend(report, target),
      change(report, target),
      report.notes.length > 0 && el("p.quiet", prose(report.notes.join(" "))),
    ),
    shown.length
      ? [el("h2.divider", "Brands"), el(".brands", report.brands.map(brandCard)), pages({ offset, shown: shown.length, total: brands.length })]
      : card(["What people say", target && [" about ", named(target)]], themes(report, target), findThemes(report.counts)),
    silent.length > 0 && el(".tags", el("a", { href: to("watch") }, "Watched, with no posts here:"), silent.map((name) => el("span.tag", named(name)))),
    !target && !shown.length && !silent.length && el("p.quiet", el("a", { href: to("watch") }, "Watch a brand"), " to see its own trend, complaints and praise here."),
  ];
}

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
