// Building the page. A string only ever becomes a text node, and the page's policy forbids parsing one as HTML.

export const $ = (selector) => document.querySelector(selector);

/** `el("p.quiet", {title}, ...children)`. Children may be nested in arrays, and false, null or "" are left out. */
export function el(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    const { vars = {}, ...properties } = children.shift();
    Object.assign(node, properties);
    for (const [name, value] of Object.entries(vars)) node.style.setProperty(`--${name}`, value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** Like `fill`, but leaves the node alone if nothing has changed, and keeps the focus on the same link or button. */
export function update(node, ...children) {
  const fresh = fill(node.cloneNode(), children);
  if (fresh.isEqualNode(node)) return;
  const focused = node.contains(document.activeElement) && nameOf(document.activeElement);
  node.replaceChildren(...fresh.childNodes);
  if (focused) focusOn(focused, node);
}

/** What identifies a link or button when it has been drawn again. */
export const nameOf = (control) => control.getAttribute("href") ?? control.name;

/** If that control is gone, the focus goes to the view, and not back to the top of the page. */
export function focusOn(name, within) {
  const found = [...within.querySelectorAll("a, button")].find((control) => nameOf(control) === name);
  (found ?? within.closest("[tabindex]"))?.focus({ preventScroll: true });
}

export const prose = (text = "") => text.split("`").map((part, at) => (at % 2 ? el("code", part) : part));
export const notice = (error) => el("p.notice", { role: "alert" }, prose(error.message ?? error));
export const empty = (title, ...advice) => el(".empty", el("strong", title), el("p", advice));
export const card = (title, ...children) => el("section.card", el("h2", title), children);

export const table = (headings, rows) =>
  el(
    ".scrolls",
    el(
      "table",
      el("thead", el("tr", headings.map((heading) => el("th", { scope: "col" }, heading)))),
      el("tbody", rows.map(([first, ...cells]) => el("tr", el("th", { scope: "row" }, first), cells.map((cell) => el("td", cell))))),
    ),
  );

export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

/** The lines of a text box that are not blank. Names may hold commas, so lists of them are typed one a line. */
export const lines = (box) => box.value.split("\n").map((line) => line.trim()).filter(Boolean);

/** `status` shows `working`, then whatever `work` passes to its argument, and at last what it returns or throws. */
export async function showWork(status, working, work) {
  const say = (words) => fill(status, el("p.quiet.working", words));
  say(working);
  fill(status, await work(say).catch(notice));
}
