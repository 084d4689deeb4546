// Draws openapi.json as a reference.

import { $, el, fill, prose } from "./dom.js";
import { encode } from "./route.js";
import { token } from "./token.js";

const spec = await (await fetch("openapi.json")).json();

const joined = (parts, between) => parts.flatMap((part, at) => (at ? [between, part] : [part]));
const table = (rows) => rows.length > 0 && el("table", rows.map((cells) => el("tr", cells.map((cell) => el("td", cell)))));

function type(schema = {}) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").pop();
    return el("a", { href: `#${name}` }, name);
  }
  if (schema.anyOf) return joined(schema.anyOf.map(type), " | ");
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.prefixItems) return ["[", joined(schema.prefixItems.map(type), ", "), "]"];
  if (schema.type === "array") return ["array of ", schema.items?.anyOf ? ["(", type(schema.items), ")"] : type(schema.items)];
  if (schema.additionalProperties?.constructor === Object) return ["map of ", type(schema.additionalProperties)];
  return schema.format ?? schema.type ?? "any";
}

function field(name, schema, required) {
  const hint = required ? "required" : schema.default != null && `default ${JSON.stringify(schema.default)}`;
  return [el("code", name), [type(schema), hint && el("span.quiet", ` ${hint}`)]];
}

const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** A shell command, with each parameter that has an example. */
function command(method, path, { parameters = [], requestBody, security }) {
  const examples = (place) => Object.fromEntries(parameters.filter((each) => each.in === place).map(({ name, schema }) => [name, schema.examples?.[0]]));
  const address = new URL(`.${path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(examples("path")[name]))}`, location);
  address.search = encode(examples("query"));
  const body = requestBody?.content["application/json"].example;
  return [
    `curl -N${method === "get" ? "" : ` -X ${method.toUpperCase()}`} ${quoted(address.href)}`,
    security && '-H "Authorization: Bearer $TOKEN"',
    body && `-H 'Content-Type: application/json' -d ${quoted(JSON.stringify(body))}`,
  ].filter(Boolean).join(" \\\n  ");
}

/** The token is shown only on request, and only to a tab that has it from the page. */
const setup = () =>
  el(
    "section.card",
    el("p", prose("The commands below can be pasted into a shell once `TOKEN` is set to what follows `#token=` in the link that `rts up` printed.")),
    token.get() && el("details", el("summary", "Show the line that sets it"), el("pre", `TOKEN=${quoted(token.get())}`)),
  );

function operation([path, method, details]) {
  const { description, parameters = [], requestBody, responses } = details;
  const kinds = (content = {}) => Object.values(content).slice(0, 1).map(({ schema }) => type(schema));
  return el(
    "section.card",
    el("h3", el("span.method", method), el("code", path)),
    description.split("\n\n").map((paragraph) => el("p", prose(paragraph))),
    el("pre", command(method, path, details)),
    parameters.length > 0 && el("h4", "Parameters"),
    table(parameters.map((each) => [...field(each.name, each.schema, each.required), [each.in === "header" && "Header. ", prose(each.description)]])),
    requestBody && [
      el("h4", "Body"),
      el("p", prose(requestBody.description)),
      table(Object.entries(requestBody.content).map(([media, { schema }]) => [el("code", media), type(schema)])),
    ],
    el("h4", "Answers"),
    table(Object.entries(responses).sort().map(([code, each]) => [el("code", code), kinds(each.content), prose(each.description)])),
  );
}

function record([name, { description, properties = {}, required = [] }]) {
  const fields = Object.entries(properties).map(([key, schema]) => field(key, schema, required.includes(key)));
  return el("section.card", { id: name }, el("h3", name), description && el("p", prose(description)), table(fields));
}

const operations = Object.entries(spec.paths).flatMap(([path, methods]) => Object.entries(methods).map((pair) => [path, ...pair]));
const tagOf = ([, , details]) => details.tags[0];
fill(
  $("main"),
  el("p", prose(spec.info.description)),
  setup(),
  [...new Set(operations.map(tagOf))].map((tag) => [el("h2", tag), operations.filter((each) => tagOf(each) === tag).map(operation)]),
  el("h2", "Records"),
  Object.entries(spec.components.schemas).sort().map(record),
);
