// What a brand is faulted and praised for. Each theme links to its posts, and each quotation to its document.

import { request } from "./api.js";
import { el, showWork } from "./dom.js";
import { count, percent, plural } from "./format.js";
import { redraw } from "./panel.js";
import { scope, to, toPost } from "./route.js";
import { named, quotation } from "./text.js";

const SIDES = [
  ["Complaints", "complaints", "negative"],
  ["Praise", "praise", "positive"],
];

/** Both lists share a scale, so that their bars can be compared. */
export function themes(subject, target) {
  const longest = Math.max(...[...subject.complaints, ...subject.praise].map(({ documents }) => documents));
  const item = ({ theme, documents, keys, quotes, sources }, label) => {
    const href = to("posts", { target, theme, aspect: keys, aspect_label: label });
    return el(
      "li",
      el(
        "a.theme",
        { href, ariaLabel: `${theme}: ${plural(documents, "post")}`, vars: { size: documents / longest } },
        named(theme),
        el("b", count(documents)),
      ),
      quotes.length > 0 && quotation(toPost(sources[0].key, sources[0].span), quotes[0], sources[0].marks),
    );
  };
  const list = ([title, name, label]) =>
    el(
      `.${label}`,
      el("h3", title),
      subject[name].length ? el("ol", subject[name].map((theme) => item(theme, label))) : el("p.quiet", "None found."),
    );
  return el(".sides.themes", SIDES.map(list));
}

/** Aspects are sought unasked only in posts about a watched brand. This offers to seek them in the others. */
export function findThemes({ documents, analysed }, target) {
  const status = el("", { role: "status" });
  const find = async (say) => {
    const query = { ...scope(), target };
    for (let left; ({ left } = await request("POST", "report/aspects", { query })).left; ) say(`${plural(left, "post")} left to read…`);
    await redraw();
  };
  const onclick = () => status.querySelector(".working") || showWork(status, "Reading…", find);
  const button = el("button.link", { name: `find ${target}`, onclick }, analysed ? "Read the rest" : "Read them");
  const read = analysed ? `Themes are from only ${percent(Math.min(analysed / documents, 0.99))} of these posts. ` : "These posts have not been read for themes. ";
  return analysed < documents && el(".partial", el("p", read, button), status);
}
