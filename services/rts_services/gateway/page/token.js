// The gateway's token. It is kept for the life of the tab, and never stays in the address bar.

const KEY = "rts-token";

export const token = {
  get: () => sessionStorage.getItem(KEY),
  /** Takes the token itself, or the whole link that `rts up` printed. */
  set(given) {
    const linked = given.match(/#token=(.+)/)?.[1].replace(/[+&]/g, encodeURIComponent);
    sessionStorage.setItem(KEY, (linked ? new URLSearchParams(`token=${linked}`).get("token") : given).trim());
  },
  onRefused: () => {},
};

/** Move the link's token out of the address bar, where it would be seen and shared. */
export function takeFromAddress() {
  if (!location.hash.startsWith("#token=")) return false;
  token.set(location.hash);
  history.replaceState(null, "", location.pathname);
  return true;
}

// A link that is opened in a new tab gets the token from a tab of this gateway that is still open.
const tabs = new BroadcastChannel(`${KEY} ${new URL(".", location).pathname}`);
tabs.onmessage = ({ data }) => {
  if (!data && token.get()) tabs.postMessage(token.get());
  if (data && !token.get()) {
    token.set(data);
    location.reload();
  }
};
export const askOtherTabs = () => tabs.postMessage(null);
