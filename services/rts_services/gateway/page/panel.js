// Drawing the current view from the gateway's replies. A slow reply never replaces a later one.

import { get } from "./api.js";
import { el, empty, fill, notice, prose, update } from "./dom.js";
import { here } from "./route.js";

let view, panel, loading;

/** Whether the last drawing failed, and when it began and ended, in milliseconds. */
export const last = { failed: false, began: 0, ended: 0 };

/** A drawing is under way, or something that the reader started within the panel. */
export const busy = () => Boolean(loading || panel?.querySelector(".working"));

/** Draw `next` into `node`. If the node holds another view's figures, `fresh` clears them first. */
export function draw(next, node, fresh) {
  [view, panel] = [next, node];
  if (fresh) fill(panel, el("p.loading.working", "Loading…"));
  panel.ariaBusy = true;
  return redraw();
}

/** Resolves to false if a later drawing took this one's place. After a failure, the same view's figures stay. */
export async function redraw() {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  const began = performance.now();
  let content, error;
  try {
    content = await view.draw(here(), (path, query) => get(path, query, { signal }));
  } catch (thrown) {
    error = thrown;
  }
  if (signal.aborted) return false;
  if (!error) update(panel, content);
  else if (panel.ariaBusy) fill(panel, el(".card.failed", { role: "alert" }, empty("This view cannot be shown", prose(error.message))));
  else if (!panel.firstChild.matches(".notice, .failed")) panel.prepend(notice(error));
  [panel.ariaBusy, loading] = [null, null];
  Object.assign(last, { failed: Boolean(error), began, ended: performance.now() });
  if (!error) view.drawn?.();
  return true;
}
