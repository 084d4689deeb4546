// Sentiment over time. In each row, positive documents rise from the line and negative ones hang below it.

import { get } from "./api.js";
import { $, choice, count, el, every, panel, side, signed, spaced } from "./dom.js";

const LABELS = ["positive", "negative", "mixed", "neutral"];

const days = $("#trends select");
const draw = panel($("#chart"));
const showGrouping = choice($("#trends .choice"), (value) => {
  by = value;
  draw(chart);
});

const FEW = 5;
const MANY = 50;

let by, drawn;
let shown = FEW;

export function start() {
  days.onchange = () => draw(chart);
  every(5, () => draw(chart));
}

async function chart() {
  const earlier = drawn;
  drawn = null;
  const ask = (by) => get("trends", { by, days: days.value, limit: Math.min(shown + 1, MANY) });
  // Until the reader chooses, show targets if there are any.
  let trends = await ask(by ?? "target");
  if (!by && !trends.series.length) trends = await ask("domain");
  showGrouping(by ?? trends.by);
  drawn = JSON.stringify([shown, trends]);
  if (drawn === earlier) return undefined;
  if (!trends.overall.documents) return el("p.empty", "No archived document falls in this period.");

  const { times, step_seconds: step } = trends;
  const parts =
    step < 43_200 && step * times.length <= 86_400
      ? { hour: "2-digit", minute: "2-digit" }
      : step < 86_400
        ? { day: "numeric", month: "short", hour: "numeric" }
        : { day: "numeric", month: "short", year: step > 86_400 ? "numeric" : undefined, timeZone: "UTC" };
  const dates = times.map((time) => new Date(time).toLocaleString(undefined, parts));
  const missing = { target: "No document here mentions a target. Publish them with “targets”.", site: "No document here has a URL." };
  const more = trends.series.length > FEW && el("button.plain", { onclick: toggle }, shown === FEW ? "Show more" : "Show fewer");
  return [
    row(trends.overall, "All documents", dates),
    trends.series.slice(0, shown).map((series) => row(series, trends.by === "domain" ? spaced(series.name) : series.name, dates)),
    !trends.series.length && el("p.empty", missing[trends.by]),
    el(".axis", el("span", dates[0]), el("span", dates[dates.length >> 1]), el("span", dates.at(-1))),
    trends.undated > 0 && el(".legend", `Documents with no usable date, shown at the time they were scored: ${trends.undated.toLocaleString()}.`),
    el(".legend", el("span.positive", "positive"), el("span.negative", "negative"), el("span.neutral", "mixed or neutral"), "% is positive less negative", more),
  ];
}

function toggle() {
  shown = shown === FEW ? MANY : FEW;
  draw(chart);
}

function row(series, name, dates) {
  const sum = (counts) => counts.reduce((a, b) => a + b, 0);
  const net = (sum(series.positive) - sum(series.negative)) / series.documents;
  const steps = dates.map((date, at) => {
    const [up, down, mixed, neutral] = LABELS.map((label) => series[label][at]);
    const title = `${date}: ${LABELS.map((label) => `${count(series[label][at])} ${label}`).join(", ")}`;
    return { title, up, down, level: mixed + neutral };
  });
  const reach = Math.max(...steps.map(({ up, down, level }) => Math.max(up, down) + level / 2), 1);
  const bars = steps.map(({ title, up, down, level }) => {
    const vars = { up: up / reach, down: down / reach, level: level / reach };
    return el("span", { title, vars }, el("i.positive"), el("i.neutral"), el("i.negative"));
  });
  const said = `${name}: ${LABELS.map((label) => `${count(sum(series[label]))} ${label}`).join(", ")}`;
  return el(
    ".series",
    el(".name", el("bdi", { title: name }, name), el("span.quiet", count(series.documents))),
    el(".bars", { role: "img", ariaLabel: said }, bars),
    el(`span.score.${side(net)}`, `${signed(net * 100, 0)}%`),
  );
}
