// The live feed: an unnamed subscription, so an open tab holds nothing back.

import { events } from "./api.js";
import { $, choice, clip, el, fill, link, onSubmit, signed, sleep } from "./dom.js";
import { highlighted, open } from "./verdict.js";

const SHOWN = 40;
const LOOK_BACK = "-500";

const form = $("#feed form");
const list = $("#feed ol");
const note = $("#feed-note");
const pause = $("#pause");
const showPattern = choice($("#feed .choice"), (pattern) => {
  form.pattern.value = pattern;
  restart();
});

let connection, newest, waiting;

export function start() {
  onSubmit(form, restart);
  form.onchange = restart;
  pause.onclick = () => {
    pause.ariaPressed = pause.ariaPressed !== "true";
    pause.textContent = pause.ariaPressed === "true" ? "Resume" : "Pause";
    follow();
  };
  // A browser allows few connections to one host, so a hidden tab gives its own up.
  document.addEventListener("visibilitychange", follow);
  setInterval(flush, 250);
  restart();
}

function restart() {
  showPattern(form.pattern.value.trim() || "#");
  pause.ariaPressed = false;
  pause.textContent = "Pause";
  waiting = [];
  newest = 0;
  fill(list);
  follow();
}

/** Always starts near the newest result and skips what was shown, so that a long pause costs nothing. */
async function follow() {
  connection?.abort();
  if (document.hidden || pause.ariaPressed === "true") return;
  const { signal } = (connection = new AbortController());
  const query = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]));
  while (!signal.aborted) {
    try {
      for await (const { id, event, data } of events({ ...query, after: LOOK_BACK }, signal)) {
        if (signal.aborted) return;
        if (event === "trouble") throw new Error(JSON.parse(data).detail);
        if (!data) say(list.children.length ? "" : "Nothing recent matches. Results appear here as they are scored: try “rts publish FILE”.");
        else if (!event && Number(id) > newest) {
          newest = Number(id);
          waiting = [...waiting.slice(1 - SHOWN), data];
        }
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
