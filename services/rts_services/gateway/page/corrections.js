// Verdicts as buttons: pressing another label corrects that verdict.

import { request } from "./api.js";
import { el, showWork } from "./dom.js";
import { LABELS, capital } from "./format.js";

let saving = false;

/**
 * The controls for the verdict toward `target`, or with none for the whole post's. `undo` is there once it is corrected.
 * `show` is given the post's new result.
 */
export function correction(key, { label, corrected }, target, show) {
  const status = el("", { role: "status" });
  const send = async (method, query) => {
    if (saving) return;
    saving = true;
    await showWork(status, "Saving…", async () => {
      await show(await request(method, `posts/${encodeURIComponent(key)}/correction`, { query: { ...query, target } }));
    });
    saving = false;
  };
  const button = (each) => {
    const onclick = () => each !== label && send("PUT", { label: each });
    return el(`button.${each}`, { name: `${each} ${target}`, ariaPressed: each === label, onclick }, capital(each));
  };
  return {
    choice: el(".choice", LABELS.map(button)),
    undo: corrected && el("button.link", { name: `undo ${target}`, onclick: () => send("DELETE") }, "Undo"),
    status,
  };
}
