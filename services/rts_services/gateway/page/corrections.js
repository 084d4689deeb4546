// A document's verdicts as buttons: pressing another label corrects that verdict.

import { request } from "./api.js";
import { el, showWork } from "./dom.js";
import { LABELS, capital } from "./format.js";
import { redraw } from "./panel.js";
import { named } from "./text.js";

let saving = false;

export function corrections({ key, result }) {
  const brands = result.targets.filter(({ label }) => label !== "absent");
  return [
    el("ul.corrections", row(key, result), brands.map((brand) => row(key, brand, brand.name))),
    el("p.quiet", "Press a label to correct a verdict. The correction holds for this text wherever it comes again."),
  ];
}

function row(key, { label, corrected }, target) {
  const status = el("", { role: "status" });
  const send = async (method, options) => {
    if (saving) return;
    saving = true;
    await showWork(status, "Saving…", async () => {
      await request(method, `posts/${encodeURIComponent(key)}/correction`, options);
      await redraw();
    });
    saving = false;
  };
  const button = (each) => {
    const onclick = () => each !== label && send("PUT", { query: { label: each, target } });
    return el(`button.${each}`, { name: `${each} ${target}`, ariaPressed: each === label, onclick }, capital(each));
  };
  const undo = el("button.link", { name: `undo ${target}`, onclick: () => send("DELETE", { query: { target } }) }, "Undo");
  return el(
    "li",
    { role: "group", ariaLabel: target ? `Toward ${target}` : "The whole post" },
    el("header", el("strong", target ? ["Toward ", named(target)] : "The whole post"), corrected && el("span", el("span.flag.neutral", "corrected"), " ", undo)),
    el(".choice", LABELS.map(button)),
    status,
  );
}
