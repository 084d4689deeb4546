import { $, onSubmit } from "./dom.js";
import * as filters from "./filters.js";
import * as health from "./health.js";
import { bind } from "./route.js";
import { askOtherTabs, takeFromAddress, token } from "./token.js";
import * as views from "./views.js";

function showGate() {
  $("#refused").hidden = !token.get();
  document.body.classList.add("locked");
}

token.onRefused = showGate;
onSubmit($("#gate"), () => {
  token.set($("#gate").token.value);
  location.reload();
});
addEventListener("hashchange", () => takeFromAddress() && location.reload());
takeFromAddress();

if (token.get()) {
  document.querySelectorAll("form.bound").forEach(bind);
  for (const part of [health, filters, views]) part.start();
} else {
  showGate();
  askOtherTabs();
}
