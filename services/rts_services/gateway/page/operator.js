// For whoever runs RTS: what is wrong, the backlog, the workers at each stage and the subscriptions.

import { card, el, prose, table } from "./dom.js";
import { count, plural, sentence, spaced } from "./format.js";
import { known, problems } from "./health.js";
import { named } from "./text.js";

export const refreshSeconds = 1;

let rules = [];

/** It waits for no reply, and draws the latest that it has, so that it works whatever has failed. */
export async function draw(_, get) {
  get("alerts").then((listed) => (rules = listed), () => {});
  const { status, archive } = known;
  const refused = Object.entries(archive?.refused ?? {}).map(([cause, number]) => `OpenSearch refused to index ${plural(number, "result")} (${cause}).`);
  const warnings = [...new Set([...problems(), ...(status?.holdups.map(sentence) ?? []), ...refused])];
  return [
    warnings.length > 0 && card("Warnings", warnings.map((warning) => el("p.notice", prose(warning)))),
    status ? [pipeline(status, archive), subscriptions(status), alerts()] : card("Pipeline", el("p.quiet", "Waiting for the queue’s status.")),
  ];
}

function pipeline(status, archive) {
  const { backlog, workers, stages, totals } = status;
  const facts = [
    ["Scored", count(totals.scored)],
    ["Archived", archive ? count(archive.documents) : "unknown"],
    ["Dead letters", count(status.dead_letters)],
    ["Archivers", count(workers.archiver ?? 0)],
    ["Model", status.model ?? "none"],
  ];
  const stage = ([name, { waiting, running, trouble }]) =>
    el(
      `li.${!workers[name] || trouble ? "negative" : waiting > 1 ? "mixed" : "positive"}`,
      el("h3", spaced(name)),
      el("strong.dot", plural(workers[name], "worker")),
      el("span.quiet", waiting || running ? `${plural(waiting, "batch", "batches")} waiting, ${running} running` : "idle"),
    );
  const end = (name, number, rate) => el("li.end", el("h3", name), el("strong", plural(number, "document")), el("span.quiet", rate));
  return card(
    "Pipeline",
    el("dl.facts", facts.map(([name, value]) => el("", el("dt", name), el("dd", value)))),
    el(
      "ol.stages",
      end("backlog", backlog, `${count(status.accept_rate)} a second in`),
      Object.entries(stages).map(stage),
      end("retained", status.retained, `${count(status.score_rate)} a second out`),
    ),
  );
}

function subscriptions(status) {
  const row = ({ name, filter, consumers, lag }) => [named(name), el("code", filter.pattern ?? "#"), count(consumers), count(lag)];
  return status.subscriptions.length > 0 && card("Subscriptions", table(["Name", "Pattern", "Consumers", "Results behind"], status.subscriptions.map(row)));
}

function alerts() {
  const row = ({ name, filter, receiver, sent, waiting, dropped, failure }) => [
    [named(name), failure && el("p.notice", failure)],
    el("bdi", filter),
    el("bdi", receiver),
    ...[sent, waiting, dropped].map(count),
  ];
  return rules.length > 0 && card("Alerts", table(["Rule", "Filter", "Receiver", "Sent", "Waiting", "Dropped"], rules.map(row)));
}
