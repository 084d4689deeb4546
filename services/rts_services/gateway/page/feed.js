// The live feed: an unnamed subscription, so an open tab holds nothing back.

import { events } from "./api.js";
import { $, choice, clip, el, fill, link, onSubmit, signed, sleep } from "./dom.js";
import { highlighted, open } from "./verdict.js";

const SHOWN = 40;
const LOOK_BACK = "-500";
const NOTHING = "Nothing recent matches. Results appear here as they are scored: try “rts publish FILE”.";

const form = $("#feed form");
const list = $("#feed ol");
const note = $("#feed-note");
const pause = $("#pause");
const showPattern = choice($("#feed .choice"), (pattern) => {
  form.pattern.value = pattern;
  restart();
});

let connection, waiting;

export function start() {
  onSubmit(form, restart);
  form.onchange = restart;
  pause.onclick = () => (paused() ? restart() : setPaused(true));
  // A browser allows few connections to one host, so a hidden tab gives its own up.
  document.addEventListener("visibilitychange", () => paused() || restart());
  setInterval(flush, 250);
  restart();
}

const paused = () => pause.ariaPressed === "true";

function setPaused(value) {
  connection?.abort();
  waiting = [];
  Object.assign(pause, { ariaPressed: value, textContent: value ? "Resume" : "Pause" });
}

/** Starts again near the newest result, so that a long pause leaves nothing to catch up on. */
function restart() {
  setPaused(false);
  if (document.hidden) return;
  showPattern(form.pattern.value.trim());
  fill(list);
  connection = new AbortController();
  follow(connection.signal);
}

async function follow(signal) {
  const query = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]));
  let after = LOOK_BACK;
  while (!signal.aborted) {
    try {
      for await (const { id, event, data } of events({ ...query, after }, signal)) {
        if (signal.aborted) return;
        after = id ?? after;
        if (event === "trouble") throw new Error(JSON.parse(data).detail);
        if (!data) say(list.children.length ? "" : NOTHING);
        else if (!event) waiting = [...waiting.slice(1 - SHOWN), data];
      }
    } catch (error) {
      if (signal.aborted) return;
      say(error.message, "notice");
      if (error.status === 400 || error.status === 401) return;
    }
    await sleep(2);
  }
}

function say(text, className = "empty") {
  Object.assign(note, { textContent: text, className, hidden: !text });
}

/** Under a flood, only the results that will be seen are parsed and drawn. */
function flush() {
  if (!waiting.length) return;
  list.prepend(...waiting.splice(0).reverse().map((data) => item(JSON.parse(data))));
  while (list.children.length > SHOWN) list.lastChild.remove();
  say("");
}

function item(result) {
  const text = result.text.trim() ? highlighted(result, 240) : `(${result.reason})`;
  return el(
    `li.${result.label}`,
    el(
      ".byline",
      el("span.score", result.score == null ? "–" : signed(result.score)),
      el("bdi.code", clip(result.topic, 80)),
      el("span.last", link(result.url)),
    ),
    el("button.plain.text", { dir: "auto", onclick: () => open(async () => result) }, text),
  );
}
