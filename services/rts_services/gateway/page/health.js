// Whether what the page shows can be trusted: the pill in the header, and the warning under it.

import { get, longestWait } from "./api.js";
import { $, el, prose, update } from "./dom.js";
import { count, plural, sentence } from "./format.js";
import { here, to } from "./route.js";

const POLL_SECONDS = 3;
// With the pause between polls, this keeps a hang from going unreported for as long as 15 seconds.
const PATIENCE_SECONDS = 8;

/** The latest reply of each route that is polled. It is undefined before the first, and after a failure. */
export const known = { outages: undefined, status: undefined, archive: undefined };
const failures = {};

export function start() {
  Object.keys(known).forEach(poll);
  setInterval(show, 1000);
}

async function poll(path) {
  if (!document.hidden) {
    try {
      [known[path], failures[path]] = [await get(path, {}, { seconds: PATIENCE_SECONDS + 2 }), null];
    } catch (error) {
      [known[path], failures[path]] = [undefined, error.message];
    }
    show();
  }
  setTimeout(poll, document.hidden ? 500 : POLL_SECONDS * 1000, path);
}

/** Sentences, the likeliest cause first. A stage that is merely the busiest is no fault. */
export function problems() {
  const { outages = [], status, archive } = known;
  const all = [
    ...outages,
    ...Object.values(failures),
    ...(archive?.problems ?? []),
    ...(status?.holdups.filter((holdup) => !holdup.includes("bottleneck")) ?? []),
    longestWait() > PATIENCE_SECONDS && `A request has had no answer for over ${PATIENCE_SECONDS} seconds.`,
  ];
  const said = [...new Set(all.filter(Boolean).map(sentence))];
  // One outage fails several requests, whose errors only repeat the end of the sentence about it.
  return said.filter((one) => !said.some((other) => other !== one && other.toLowerCase().endsWith(one.toLowerCase())));
}

function summary() {
  const { status } = known;
  if (problems().length) return ["negative", "Needs attention"];
  if (Object.values(known).includes(undefined)) return ["neutral", "Checking…"];
  const waiting = status.backlog + (status.subscriptions.find(({ name }) => name === "archiver")?.lag ?? 0);
  return waiting ? ["mixed", `${count(waiting)} on the way`] : ["positive", "Up to date"];
}

function show() {
  const [tone, words] = summary();
  update($("#health"), el(`a.pill.${tone}`, { href: to("operator") }, words));
  const [first, ...others] = problems();
  const more = el("a", { href: to("operator") }, others.length ? plural(others.length, "more warning") : "Details");
  const warning = el("p", el("strong", "Figures may be out of date. "), prose(first), " ", more);
  update($("#warning"), first && here().view !== "operator" && warning);
}
