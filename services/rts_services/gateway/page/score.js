// Scoring a pasted text. The text is kept nowhere, not even in the address.

import { request } from "./api.js";
import { $, el, fill, lines, notice, onSubmit } from "./dom.js";
import { labelName, signed } from "./format.js";
import { named } from "./text.js";
import { aspects, facts, highlighted, reasons } from "./verdict.js";

const EXAMPLES = [
  ["The Norvane is a joy to use, and the screen is gorgeous. I wish I could say the same for the Quillo, which is flimsy and painfully slow.", "Norvane\nQuillo"],
  ["We waited an hour for cold soup, and nobody apologised. Not worth the money, and I won't be back.", ""],
  ["I did not expect to love a book about moss, but it is warm, funny and never dull.", ""],
];

const form = $("#score form");
const { text, targets, profile, example } = form.elements;
let examples = 0;
let sent = 0;

onSubmit(form, score);
profile.onchange = () => text.value && score();
example.onclick = () => {
  [text.value, targets.value] = EXAMPLES[examples++ % EXAMPLES.length];
  score();
};
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

async function score() {
  const mine = ++sent;
  fill($("#verdict"), el("p.loading.working", "Scoring…"));
  const body = { text: text.value, targets: lines(targets), profile: profile.value, aspects: true };
  const content = await request("POST", "score", { body }).then(describe, notice);
  if (mine === sent) fill($("#verdict"), content);
}

const describe = (result) =>
  el(
    ".card",
    el(`header.${result.label}`, el("strong.label", labelName(result.label)), facts(result)),
    highlighted(result),
    el(".tags.targets", result.targets.map(target)),
    aspects(result),
    reasons(result),
  );

function target({ name, label, score }) {
  const said = label === "absent" ? "not mentioned" : `${labelName(label)} ${score == null ? "" : signed(score)}`;
  return el(`span.tag.${label}`, named(name), ` ${said}`);
}
