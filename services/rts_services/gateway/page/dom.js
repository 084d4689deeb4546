// Building the page. A string only ever becomes a text node, and the page's policy forbids parsing one as HTML.

export const $ = (selector) => document.querySelector(selector);

/** `el("p.quiet", {title}, ...children)`. Children may be nested in arrays, and false or null are left out. */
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
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export const prose = (text = "") => text.split("`").map((part, at) => (at % 2 ? el("code", part) : part));
export const notice = (error) => el("p.notice", prose(error.message ?? error));
export const count = (number) => Math.round(number).toLocaleString("en");
export const plural = (number, noun, nouns = `${noun}s`) => `${count(number)} ${number === 1 ? noun : nouns}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const spaced = (name) => name.replaceAll("_", " ");
export const side = (number) => (number > 0 ? "positive" : number < 0 ? "negative" : "neutral");

export function signed(number, digits = 2) {
  const size = Math.abs(number).toFixed(digits);
  return (Number(size) === 0 ? "" : number > 0 ? "+" : "−") + size;
}

/** The first `length` code points, which is what spans count. */
export const points = (text, length) => Array.from(text.slice(0, 2 * length)).slice(0, length);

export function clip(text, length) {
  const kept = points(text, length).join("");
  return kept.length < text.length ? `${kept}…` : kept;
}

/** A link to a document's address, named by its host, if that address is http or https. */
export function link(address) {
  let url;
  try {
    url = new URL(address);
  } catch {
    return null;
  }
  if (!["http:", "https:"].includes(url.protocol)) return null;
  const name = url.hostname.replace(/^www\./, "");
  return el("a", { href: url.href, target: "_blank", rel: "noopener noreferrer" }, name);
}

/** Up to `length` code points of `text`, with each `{span, wrap}` applied. Spans may overlap. */
export function marked(text, marks, length) {
  const letters = points(text, length);
  const cuts = new Set([0, letters.length, ...marks.flatMap(({ span }) => span)]);
  const edges = [...cuts].filter((cut) => cut <= letters.length).sort((a, b) => a - b);
  const pieces = edges.slice(1).map((end, index) =>
    marks
      .filter(({ span }) => span[0] <= edges[index] && end <= span[1])
      .reduce((inner, { wrap }) => wrap(inner), letters.slice(edges[index], end).join("")),
  );
  return [pieces, letters.join("").length < text.length && "…"];
}

/** A group of buttons of which one is pressed. Returns a function that shows a value as the chosen one. */
export function choice(group, onChoose) {
  const show = (value) => {
    for (const button of group.children) button.setAttribute("aria-pressed", button.value === value);
  };
  for (const button of group.children) button.onclick = () => onChoose(button.value);
  return show;
}

export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Repeat `action` while the tab is in view, with a pause between one run's end and the next. */
export async function every(seconds, action) {
  for (;;) {
    if (!document.hidden) await action();
    await sleep(document.hidden ? 0.5 : seconds);
  }
}

/** Returns a function that fills `node` from an async `draw`. A slow draw never replaces a later one. */
export function panel(node) {
  let latest = 0;
  return async (draw) => {
    const mine = ++latest;
    node.setAttribute("aria-busy", true);
    const content = await draw().catch(notice);
    if (mine !== latest) return;
    node.removeAttribute("aria-busy");
    if (content !== undefined) fill(node, content);
  };
}
