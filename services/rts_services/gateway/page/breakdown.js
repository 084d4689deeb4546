// Sites, brands, channels, languages or domains, side by side.

import { el, empty, table } from "./dom.js";
import { figure, split } from "./figures.js";
import { LABELS, capital, languageName, percent, plural, spaced } from "./format.js";
import { pages } from "./pages.js";
import { scope, to } from "./route.js";
import { named } from "./text.js";

const ROWS_A_PAGE = 50;
const IN_WORDS = { language: languageName, domain: spaced };

export async function draw({ by = "site", sort, contains, offset }, get) {
  // A brand's row counts every verdict toward that brand, so the filters by brand and label have no part in it.
  const lifted = by === "target" ? { target: null, label: null } : {};
  const { total, rows } = await get("counts", { ...scope(), ...lifted, by, sort, contains, offset, limit: ROWS_A_PAGE });
  const noun = by === "target" ? "brand" : by;
  if (!total) return el(".card", empty(`No ${noun}s match`, by === "site" && "A post has a site if it was published with a URL."));
  const row = (counts) => {
    const filters = { ...lifted, [by]: counts.name };
    const share = (label) => [figure(counts[label], { ...filters, label }), el("span.share", percent(counts[label] / counts.documents))];
    const name = el("a", { href: to("posts", filters) }, named(IN_WORDS[by]?.(counts.name) ?? counts.name));
    return [name, figure(counts.documents, filters), ...LABELS.map(share), split(counts, filters)];
  };
  return el(
    "section.card.ranking",
    el("header", el("h2", plural(total, noun)), sort?.endsWith("share") && el("p.quiet", "A share of only a few posts ranks lower, since it may be chance.")),
    table([capital(noun), "Posts", ...LABELS.map((label) => el(`span.dot.${label}`, capital(label))), el("span.unseen", "Shares")], rows.map(row)),
    pages({ offset, shown: rows.length, total, size: ROWS_A_PAGE }),
  );
}
