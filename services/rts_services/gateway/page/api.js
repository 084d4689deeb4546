// The gateway's routes. The token travels in a header, never in a URL that a server or proxy would log.

import { sentence } from "./format.js";
import { encode } from "./route.js";
import { token } from "./token.js";

const reads = new Set();

/** For how many seconds the oldest unanswered read has waited. */
export const longestWait = () => Math.max(0, ...[...reads].map(({ began }) => (performance.now() - began) / 1000));

/** Resolves to what `read` makes of the reply, by default its JSON. Gives up after `seconds`. */
export async function request(method, path, { query = {}, body, signal, seconds = 120, read = json } = {}) {
  // A header holds bytes, so the token goes as UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(token.get()));
  let response;
  try {
    response = await fetch(`v1/${path}?${encode(query)}`, {
      method,
      headers: { Authorization: `Bearer ${bytes}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.any([AbortSignal.timeout(seconds * 1000), signal].filter(Boolean)),
    });
    if (response.ok) return await read(response);
  } catch {
    throw new Error("The gateway does not answer.");
  }
  if (response.status === 401) token.onRefused();
  const { detail = `the gateway answered ${response.status}` } = await response.json().catch(() => ({}));
  throw new Error(sentence(detail));
}

const json = (response) => (response.status === 204 ? null : response.json());

/** A `read` for JSON Lines, which calls `each` as a line arrives, and resolves to the last. */
export const jsonLines = (each) => async (response) => {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let [unfinished, last] = [""];
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) each((last = JSON.parse(line)));
  }
  return last;
};

export function get(path, query, options) {
  const waiting = { began: performance.now() };
  reads.add(waiting);
  return request("GET", path, { query, ...options }).finally(() => reads.delete(waiting));
}
