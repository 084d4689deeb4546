import { el } from "./dom.js";
import { count } from "./format.js";
import { changed } from "./route.js";

/** Which part of a list is shown, and links to the rest. Give either the `size` of a page, or the cursor `after` it. */
export function pages({ offset, shown, total, size, after }) {
  const end = offset + shown;
  const link = (words, changes) => el("a.button", { href: changed(changes) }, words);
  return (
    shown < total &&
    el(
      "nav.pages",
      { ariaLabel: "Pages" },
      shown > 0 && el("span.quiet", `${count(offset + 1)}–${count(end)} of ${count(total)}`),
      offset > 0 && (size ? link("Previous page", { offset: Math.max(offset - size, 0) || null }) : link("First page")),
      end < total && after !== null && link("Next page", { offset: end, after }),
    )
  );
}
