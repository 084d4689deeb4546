// The watch list: the brands that every published post is judged for.

import { jsonLines, request } from "./api.js";
import { $, el, empty, lines, onSubmit, showWork } from "./dom.js";
import { loadChoices } from "./filters.js";
import { count, plural } from "./format.js";
import { redraw } from "./panel.js";
import { to } from "./route.js";
import { named } from "./text.js";

const LISTS = ["aliases", "exclusions", "sites"];

const form = $("#watch form");
const fields = form.elements;

onSubmit(form, () => {
  const entry = { name: fields.name.value, case_sensitive: JSON.parse(fields.case_sensitive.value) };
  for (const list of LISTS) entry[list] = lines(fields[list]);
  // Adding a name that is already there keeps its spellings, where saving an edit replaces them.
  save(fields.name.readOnly ? "PUT" : "POST", entry);
});
form.onreset = () => setEditing(false);

function setEditing(editing) {
  fields.name.readOnly = editing;
  $("#watch-title").textContent = editing ? "Edit a brand" : "Watch a brand";
  $("#watch-save").textContent = editing ? "Save" : "Watch";
  $("#watch-cancel").hidden = !editing;
}

/** Make a change, and show the list as it then is. `work` returns what to say. */
const change = (working, work) =>
  showWork($("#watch-status"), working, async (say) => {
    const said = await work(say);
    await Promise.allSettled([redraw(), loadChoices()]);
    return el("p.done", said);
  });

const save = (method, entry) =>
  change("Saving…", async () => {
    const [{ name }] = await request(method, "watch", { body: entry });
    form.reset();
    return ["New posts are judged for ", named(name), " from now on. To judge older ones too, press “Apply to archived posts”."];
  });

const remove = (entry) =>
  change("Removing…", async () => {
    await request("DELETE", `watch/${encodeURIComponent(entry.name)}`);
    return [named(entry.name), " is no longer watched. Its archived posts stay. ", el("button.link", { onclick: () => save("PUT", entry) }, "Undo")];
  });

const rescore = () =>
  change("Checking the archive…", async (say) => {
    const began = performance.now();
    const read = jsonLines(({ checked, total }) => {
      const minutes = ((performance.now() - began) * (total / checked - 1)) / 60_000;
      if (checked) say(`Checked ${count(checked)} of ${plural(total, "post")}, about ${plural(Math.ceil(minutes), "minute")} left. Keep this tab open.`);
    });
    const { checked, changed } = await request("POST", "archive/rescore", { read, seconds: 86_400 });
    return `Checked ${plural(checked, "archived post")}, and changed the verdicts of ${count(changed)}.`;
  });

function edit(entry) {
  setEditing(true);
  fields.name.value = entry.name;
  fields.case_sensitive.value = JSON.stringify(entry.case_sensitive ?? null);
  for (const list of LISTS) fields[list].value = (entry[list] ?? []).join("\n");
  fields.aliases.focus();
}

export async function draw(_, get) {
  const entries = await get("watch");
  if (!entries.length) return el(".card", empty("No brands are watched", "Add one, and every post is judged for it, whichever way the post comes in."));
  const button = (verb, action, entry) => el("button.link", { name: `${verb} ${entry.name}`, ariaLabel: `${verb} ${entry.name}`, onclick: () => action(entry) }, verb);
  const rule = (title, words = []) => words.length > 0 && el(".tags", el("span", title), words.map((each) => el("span.tag", named(each))));
  const item = (entry) =>
    el(
      "li",
      el("header", el("h3", el("a", { href: to("overview", { target: entry.name }) }, named(entry.name))), button("Edit", edit, entry), button("Remove", remove, entry)),
      rule("Also", entry.aliases),
      rule("But not", entry.exclusions),
      rule("Every post on", entry.sites),
      entry.case_sensitive != null && el("p.quiet", entry.case_sensitive ? "Capitals must match." : "Capitals are ignored."),
    );
  return el("section.card", el("header", el("h2", plural(entries.length, "watched brand")), el("button", { name: "rescore", onclick: rescore }, "Apply to archived posts")), el("ul.watched", entries.map(item)));
}
