// The view and its filters live in the address after "#", which no server or proxy sees.

import { onSubmit } from "./dom.js";

const SCOPE = ["target", "channel", "site", "domain", "label", "language", "since", "until", "timezone"];
/** These follow the reader from view to view. Any other parameter belongs to one view. */
export const FILTERS = [...SCOPE, "interval"];

const only = (names, state) => Object.fromEntries(names.map((name) => [name, state[name]]));

/** A query string. An array becomes a repeated parameter, and an empty value is left out. */
export function encode(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return new URLSearchParams(pairs.filter(([, value]) => value || value === 0)).toString();
}

export function here() {
  const given = new URLSearchParams(location.hash.slice(1));
  return { view: "overview", ...Object.fromEntries(given), aspect: given.getAll("aspect"), offset: Number(given.get("offset")) || 0 };
}

/** The filters as the gateway's archive routes take them. */
export const scope = () => only(SCOPE, here());

/** The address of another view, under the same filters. */
export const to = (view, changes) => `#${encode({ view, ...only(FILTERS, here()), ...changes })}`;

/** The address of this view with some parameters changed, from its first page. */
export const changed = (changes) => `#${encode({ ...here(), after: null, offset: null, ...changes })}`;

export const toPost = (key, span) => to("post", { key, at: span?.join("-") });

/** Keep a form's named fields and the address in step. */
export function bind(form) {
  const fields = [...form.elements].filter((field) => field.name);
  const show = () => {
    const view = form.closest("section")?.id;
    if (view && view !== here().view) return;
    for (const field of fields) {
      const value = here()[field.name] ?? "";
      if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
      if (field.value !== value) field.value = value;
    }
  };
  const apply = () => {
    // A date is out of range while its year is being typed.
    const valid = fields.filter((field) => field.validity.valid);
    location.hash = changed(Object.fromEntries(valid.map(({ name, value }) => [name, value.trim()])));
  };
  form.addEventListener("change", ({ target }) => target.name && target.validity.valid && apply());
  onSubmit(form, apply);
  addEventListener("hashchange", show);
  show();
}
