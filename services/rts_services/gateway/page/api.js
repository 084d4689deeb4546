// The gateway's routes. The token travels in a header, never in a URL that a server or proxy would log.

const KEY = "rts-token";

export const token = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value.trim()),
  onRefused: () => {},
};

async function request(path, query = {}, { headers, ...options } = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  // A header holds bytes, so the token goes as UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(token.get()));
  const response = await fetch(`v1/${path}?${search}`, {
    headers: { Authorization: `Bearer ${bytes}`, ...headers },
    ...options,
  }).catch(() => {
    throw new Error("The gateway does not answer.");
  });
  if (response.ok) return response;
  if (response.status === 401) token.onRefused();
  const { detail = `the gateway answered ${response.status}` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(`${detail[0].toUpperCase()}${detail.slice(1)}.`), { status: response.status });
}

export const get = async (path, query) => (await request(path, query)).json();

export async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, {}, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** Server-sent events as `{id, event, data}`. EventSource cannot send a header, so this reads them itself. */
export async function* events(query, signal) {
  const response = await request("events", query, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let held = [];
  for (let chunk; !(chunk = await reader.read()).done; ) {
    held.push(chunk.value);
    if (!chunk.value.includes("\n")) continue;
    const blocks = held.join("").split("\n\n");
    held = [blocks.pop()];
    for (const block of blocks) {
      yield Object.fromEntries(block.split("\n").map((line) => line.match(/^([^:]*): ?(.*)/s).slice(1)));
    }
  }
}
