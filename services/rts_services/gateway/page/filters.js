// The bar of filters, and the download of the report that they describe.

import { get, request } from "./api.js";
import { $, el, showWork, update } from "./dom.js";
import { addDays, languageName, spaced } from "./format.js";
import { known } from "./health.js";
import { FILTERS, changed, here, scope } from "./route.js";
import { clip } from "./text.js";

const OFFERED = 100;
const form = $("#filters form");

export function start() {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  offer(form.timezone, timeZone === "UTC" ? [] : [timeZone], spaced);
  $("#period").onchange = ({ target: { value } }) => {
    showDates();
    if (value !== "custom") location.hash = changed({ since: firstOfLast(value), until: null });
  };
  $("#toggle-filters").onclick = ({ currentTarget: button }) => (button.ariaExpanded = button.ariaExpanded !== "true");
  $("#download").onclick = () => showWork($("#download-status"), "Preparing the report…", download);
  addEventListener("hashchange", show);
  show();
  keepChoices();
}

/** New names are offered soon while the archive is small, and less often once counting them takes time. */
async function keepChoices(archivedBefore) {
  const [began, archived] = [performance.now(), known.archive?.documents];
  const isNew = archived !== undefined && archived !== archivedBefore && !document.hidden;
  const loaded = isNew && (await loadChoices().then(() => true, () => false));
  const pause = Math.min(300 + 20 * (performance.now() - began), 60_000);
  setTimeout(keepChoices, pause, loaded ? archived : archivedBefore);
}

/** The first of the last `days` days, today included. */
function firstOfLast(days) {
  if (!Number(days)) return undefined;
  const today = new Date().toLocaleDateString("sv", here().timezone ? {} : { timeZone: "UTC" });
  return addDays(today, 1 - days);
}

function show() {
  const state = here();
  const set = FILTERS.filter((name) => state[name]);
  for (const name of FILTERS) form[name].classList.toggle("set", set.includes(name));
  form.domain.closest("label").hidden = !state.domain;
  form.timezone.closest("label").hidden = form.timezone.length === 1;
  $("#toggle-filters").textContent = set.length ? `Filters (${set.length})` : "Filters";
  Object.assign($("#clear"), { hidden: !set.length, href: changed(Object.fromEntries(set.map((name) => [name, null]))) });
  const preset = [...$("#period").options].find(({ value }) => !state.until && firstOfLast(value) === state.since);
  // A date that is being edited may be empty for a moment, or equal a preset's. Its field must stay.
  const isEditing = document.activeElement.type === "date";
  $("#period").value = preset && !isEditing ? preset.value : "custom";
  $("#period").classList.toggle("set", Boolean(state.since || state.until));
  showDates();
}

function showDates() {
  for (const field of [form.since, form.until]) field.closest("label").hidden = $("#period").value !== "custom";
}

/** Fill the lists of choices from the whole archive, so that one filter never hides another's choices. */
export async function loadChoices() {
  const busiest = async (by) => (await get("counts", { by, limit: OFFERED })).rows.map(({ name }) => name);
  const [watched, targets, sites, channels, languages] = await Promise.all([
    get("watch"),
    ...["target", "site", "channel", "language"].map(busiest),
  ]);
  offer(form.target, [...watched.map(({ name }) => name), ...targets]);
  offer(form.channel, channels);
  offer(form.language, languages, languageName);
  update($("#sites"), sites.map((site) => new Option(site)));
}

/** The list keeps its first option, which stands for no filter, and the one that is chosen. */
function offer(list, values, words = (value) => clip(value, 60)) {
  const chosen = list.value;
  const offered = [...new Set([...values, chosen])].filter(Boolean).sort((a, b) => words(a).localeCompare(words(b)));
  update(list, list.options[0].cloneNode(true), offered.map((value) => new Option(words(value), value)));
  list.value = chosen;
}

async function download() {
  const { target, since, until, interval, q: words, aspect, aspect_label } = here();
  const query = { ...scope(), interval, words, aspect, aspect_label, format: "html" };
  const file = await request("GET", "report", { query, read: (response) => response.blob() });
  const name = ["report", target, since, until].filter(Boolean).join(" ").replace(/[^\p{L}\p{N}]+/gu, "-");
  const link = el("a", { href: URL.createObjectURL(file), download: `${name}.html` });
  link.click();
  URL.revokeObjectURL(link.href);
}
