import { get, token } from "./api.js";
import { $, onSubmit } from "./dom.js";
import * as feed from "./feed.js";
import * as pipeline from "./pipeline.js";
import * as trends from "./trends.js";
import * as verdict from "./verdict.js";
import * as views from "./views.js";

/** Move the link's token out of the address bar, where it would be seen and shared. */
function takeToken() {
  const given = location.hash.match(/^#token=(.+)/)?.[1];
  if (!given) return false;
  token.set(new URLSearchParams(`token=${given.replace(/[+&]/g, encodeURIComponent)}`).get("token"));
  history.replaceState(null, "", location.pathname);
  return true;
}

function showGate() {
  const refused = token.get() ? "That token was refused. " : "";
  $("#gate-why").textContent = `${refused}Open the link that “rts up” printed, or paste its token here.`;
  $("#gate").hidden = false;
  $("main").hidden = $("#health").hidden = true;
}

token.onRefused = showGate;
onSubmit($("#gate"), () => {
  token.set($("#gate").token.value.replace(/^.*#token=/, ""));
  location.reload();
});
addEventListener("hashchange", () => takeToken() && location.reload());
takeToken();

if (token.get()) await get("status").catch(() => {});
else showGate();
if ($("#gate").hidden) {
  $("main").hidden = false;
  for (const part of [verdict, feed, views, trends, pipeline]) part.start();
}
