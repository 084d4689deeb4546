// Posts over time, as columns stacked by label. Each column, and each part of one, is a link to its posts.

import { el, fill } from "./dom.js";
import { LABELS, addDays, count, dayOfYear, days, month, percent, plural } from "./format.js";
import { to } from "./route.js";

const MOST_DATES = 8;
const MOST_COLUMNS = 120;

/** As many of the latest periods as can be told apart, from the first of those that has posts. */
export function charted(series) {
  const latest = series.slice(-MOST_COLUMNS);
  return latest.slice(Math.max(latest.findIndex(({ documents }) => documents), 0));
}

/** `target` is the brand that `series` counts, if any. With `shares`, every column is of full height. */
export function chart({ series, interval, target, shares }) {
  const ticks = shares ? [0, 0.25, 0.5, 0.75, 1] : ticksUpTo(Math.max(...series.map(({ documents }) => documents)));
  const readout = el(".readout", { ariaHidden: true });
  const columns = series.map((period, at) => {
    const links = period.documents > 0 && column(period, target, shares ? period.documents : ticks.at(-1));
    const describe = () => {
      readout.className = `readout ${at < series.length / 2 ? "after" : "before"}`;
      readout.style.setProperty("--at", (at + 0.5) / series.length);
      fill(readout, el("strong", days(period)), figures(period));
    };
    return el(".column", { onpointerenter: describe }, links && links.map((link) => Object.assign(link, { onfocus: describe })));
  });
  const name = `${target ?? "All posts"} by ${interval}. Left and right change the ${interval}, up and down the label, and Enter lists the posts.`;
  const plot = el(".plot", { role: "group", ariaLabel: name, onkeydown: move }, columns);
  // The chart is one stop for Tab: its latest column at first, and then the link that was last in focus.
  const stopAt = (chosen) => plot.querySelectorAll("a").forEach((link) => (link.tabIndex = link === chosen ? 0 : -1));
  stopAt(columns.findLast((each) => each.firstChild)?.firstChild);
  plot.addEventListener("focusin", ({ target: link }) => stopAt(link));
  return el(
    "figure.chart",
    { vars: { columns: series.length } },
    el(".scale", { ariaHidden: true }, ticks.map((tick) => el("", el("span", shares ? percent(tick) : count(tick))))),
    plot,
    readout,
    dates(series, interval),
  );
}

/** Round numbers from 0 to at least `most`, in four steps or fewer. */
function ticksUpTo(most) {
  const power = 10 ** Math.max(Math.floor(Math.log10(most / 4)), 0);
  const step = power * [1, 2, 5, 10].find((factor) => factor * power * 4 >= most);
  return Array.from({ length: Math.max(Math.ceil(most / step), 1) + 1 }, (_, at) => at * step);
}

/** A link to the whole period, and then one for each label from the bottom up. `full` posts fill the height. */
function column(period, target, full) {
  const link = (kind, number, label) =>
    el(`a.${kind}`, {
      href: to("posts", { target, since: period.since, until: period.until, ...(label && { label }) }),
      ariaLabel: `${days(period)}: ${plural(number, label ? `${label} post` : "post")}`,
      vars: { height: number / full },
    });
  const parts = LABELS.filter((label) => period[label]).map((label) => link(label, period[label], label));
  return [link("whole", period.documents), ...parts];
}

function figures(period) {
  const row = (label) => el(`.${label}`, el("span.dot", label), el("b", count(period[label])), percent(period[label] / period.documents));
  return [period.documents > 0 && LABELS.toReversed().map(row), el(".total", el("span", "posts"), el("b", count(period.documents)))];
}

function dates(series, interval) {
  const step = Math.ceil(series.length / MOST_DATES);
  const manyMonths = series.at(-1).until > addDays(series[0].since, 365);
  const words = interval === "month" || manyMonths ? month : dayOfYear;
  const label = ({ since }, at) => at % step === 0 && el("span", { vars: { at: (at + 0.5) / series.length } }, words(since));
  return el(".dates", { ariaHidden: true }, series.map(label));
}

function move(event) {
  if (event.altKey || event.metaKey) return;
  const link = event.target;
  const columns = [...event.currentTarget.children].filter((each) => each.firstChild);
  const at = columns.indexOf(link.parentNode);
  const alike = (other) => other && (other.querySelector(`.${link.className}`) ?? other.firstChild);
  const moves = {
    ArrowLeft: alike(columns[at - 1]),
    ArrowRight: alike(columns[at + 1]),
    Home: alike(columns[0]),
    End: alike(columns.at(-1)),
    ArrowUp: link.nextSibling,
    ArrowDown: link.previousSibling,
  };
  if (!(event.key in moves)) return;
  event.preventDefault();
  moves[event.key]?.focus();
}
