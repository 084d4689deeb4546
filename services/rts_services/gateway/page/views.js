// Shows the view that the address names, and keeps it fresh.
//
// A view is a section of index.html and a module. The module's `draw(state, get)` returns what the section's
// panel holds. It may also export `drawn()`, `held()` to put off refreshing, and `refreshSeconds`.

import * as breakdown from "./breakdown.js";
import { $, focusOn, nameOf } from "./dom.js";
import { known } from "./health.js";
import * as operator from "./operator.js";
import * as overview from "./overview.js";
import * as panel from "./panel.js";
import * as post from "./post.js";
import * as posts from "./posts.js";
import { here, to } from "./route.js";
import * as score from "./score.js";
import * as search from "./search.js";
import * as watch from "./watch.js";

const VIEWS = { overview, posts, post, breakdown, search, watch, score, operator };
const RETRY_SECONDS = 3;
const STALE_SECONDS = 60;

let name, archivedAtDrawing;

export function start() {
  history.scrollRestoration = "manual";
  // Back returns to the same place in a list, and to the link that was followed from it.
  document.addEventListener("click", ({ target }) => {
    const link = target.closest(".panel a");
    if (link) history.replaceState({ top: scrollY, link: nameOf(link) }, "");
  });
  $("#back").onclick = () => (history.length > 1 ? history.back() : (location.hash = to("posts")));
  addEventListener("hashchange", show);
  setInterval(refresh, 1000);
  show();
}

async function show() {
  const { view, target } = here();
  const earlier = name;
  name = Object.hasOwn(VIEWS, view) ? view : "overview";
  const section = $(`#${name}`);
  for (const each of document.querySelectorAll("main > section")) each.hidden = each !== section;
  for (const link of document.querySelectorAll("[data-view]")) {
    const isCurrent = link.dataset.view === (name === "post" ? "posts" : name);
    Object.assign(link, { href: to(link.dataset.view), ariaCurrent: isCurrent ? "page" : null });
  }
  $("#filters").hidden = !section.matches(".filtered");
  document.title = [target, section.ariaLabel, "RTS"].filter(Boolean).join(" · ");
  if (earlier && earlier !== name) section.focus({ preventScroll: true });
  scrollTo({ top: 0 });

  archivedAtDrawing = known.archive?.documents;
  if (!VIEWS[name].draw || !(await panel.draw(VIEWS[name], section.querySelector(".panel"), earlier !== name))) return;
  if (history.state) {
    scrollTo({ top: history.state.top });
    focusOn(history.state.link, section);
  }
}

/** Draw again after a failure, when the archive has grown, and now and then for changes that add nothing to it. */
function refresh() {
  const { draw, held, refreshSeconds = STALE_SECONDS } = VIEWS[name];
  if (document.hidden || panel.busy()) return;
  const archived = known.archive?.documents;
  const { failed, began, ended } = panel.last;
  const age = (performance.now() - ended) / 1000;
  // While posts pour in, a view that is slow to draw is drawn less often.
  const rested = age > Math.max(RETRY_SECONDS, (4 * (ended - began)) / 1000);
  const outdated = age > refreshSeconds || (rested && archived !== archivedAtDrawing);
  if (draw && (failed ? age > RETRY_SECONDS : outdated && !held?.())) {
    archivedAtDrawing = archived;
    panel.redraw();
  }
}
