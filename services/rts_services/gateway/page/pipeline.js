// The backlog, the workers at each stage and the subscriptions.

import { get } from "./api.js";
import { $, count, el, every, fill, notice, plural, spaced } from "./dom.js";

let archive;

export function start() {
  every(10, async () => (archive = await get("archive").catch(() => null)));
  every(1.5, () => get("status").then(show, fail));
}

function health(label, text) {
  Object.assign($("#health"), { className: `pill ${label}`, textContent: text, hidden: $("main").hidden });
}

function fail(error) {
  health("negative", "No answer");
  fill($("#stages"), notice(error));
}

function show(status) {
  const { backlog, holdups, workers, stages, totals } = status;
  if (holdups.length) health("mixed", "Held up");
  else health("positive", backlog ? `${count(status.score_rate)} a second` : "Up to date");
  $("#totals").textContent = [
    `${count(totals.scored)} scored`,
    archive && `${count(archive.documents)} archived`,
    plural(status.dead_letters, "dead letter"),
    status.model && `model ${status.model}`,
  ].filter(Boolean).join(" · ");

  const refused = Object.entries(archive?.refused ?? {});
  const warnings = [
    ...holdups,
    ...(workers.archiver ? [] : ["No archiver is running, so new results do not reach the search or the chart."]),
    ...refused.map(([cause, number]) => `OpenSearch refused to index ${plural(number, "result")} (${cause}).`),
  ];
  const stage = (name, { waiting, running }) =>
    el(
      `li.${!workers[name] ? "negative" : waiting > 1 ? "mixed" : "positive"}`,
      el("h3", spaced(name)),
      el("strong", plural(workers[name], "worker")),
      el("span.quiet", waiting || running ? `${plural(waiting, "batch", "batches")} waiting, ${running} running` : "idle"),
    );
  const end = (name, number, rate) => el("li.end", el("h3", name), el("strong", plural(number, "document")), el("span.quiet", rate));
  fill(
    $("#stages"),
    warnings.map(notice),
    el(
      "ol",
      end("backlog", backlog, `${count(status.accept_rate)} a second in`),
      Object.entries(stages).map(([name, load]) => stage(name, load)),
      end("retained", status.retained, `${count(status.score_rate)} a second out`),
    ),
    status.subscriptions.length > 0 && el(".tags", el("h3", "Subscriptions"), status.subscriptions.map(subscription)),
  );
}

function subscription({ name, filter, lag, consumers }) {
  const state = `${plural(consumers, "consumer")}, ${lag ? `${count(lag)} behind` : "up to date"}`;
  return el("span.tag.neutral", el("bdi", name), " ", el("code", filter.pattern ?? "#"), " ", el("span", state));
}
