// The latest period against the one before: the negative share, and the themes that moved.

import { el } from "./dom.js";
import { figure } from "./figures.js";
import { count, days, percent } from "./format.js";
import { here } from "./route.js";
import { named } from "./text.js";

const MOST_THEMES = 3;

/** A flag means that the change is more than chance would explain. */
export function change({ comparison }, target) {
  // Under a filter by label, the negative share is all or nothing.
  if (here().label || !comparison?.latest.documents || !comparison.previous.documents) return null;
  const { latest, previous, negative, changes } = comparison;
  const during = ({ since, until }) => ({ target, since, until });
  const flag = (label, direction) => {
    const isBad = (label === "negative") === (direction === "up");
    return el(`span.flag.${isBad ? "negative" : "positive"}`, direction === "up" ? "▲ Rising" : "▼ Falling");
  };
  const share = (period) => {
    const words = `${percent(period.negative / period.documents)} (${count(period.negative)})`;
    return el("span.phrase", figure(period.negative, { ...during(period), label: "negative" }, words), ` in ${days(period)}`);
  };
  const moved = ({ theme, label, keys, direction, documents, previous: before }) => {
    const posts = (number, period) => figure(number, { ...during(period), theme, aspect: keys, aspect_label: label });
    const subject = [label === "negative" ? " Complaints about " : " Praise for ", el("q", named(theme))];
    return el("li", flag(label, direction), subject, ": ", posts(documents, latest), ", against ", posts(before, previous), " before");
  };
  const overall = el("li", negative && flag("negative", negative), " Negative: ", share(latest), ", against ", share(previous));
  return el("ul.change", overall, changes.slice(0, MOST_THEMES).map(moved));
}
