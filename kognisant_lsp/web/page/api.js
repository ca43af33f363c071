// Asking the server, with the token.

// Some programs escape the sign as they open an address.
const TOKEN_PART = /^.*#token(=|%3D)/i;

/** Its status is 0 if there was no answer. */
export class Refused extends Error {
  /** @param {number} status @param {string} sentence */
  constructor(status, sentence) {
    super(sentence);
    this.status = status;
  }
}

/** The token comes in the fragment, which is never sent. It leaves the address bar at once, and lasts for the tab. */
export function takeTokenFromAddress() {
  if (!TOKEN_PART.test(location.hash)) return;
  setToken(location.hash);
  history.replaceState(null, "", "#/turns");
}

/** @param {string} text The token, or an address that holds it. */
export function setToken(text) {
  sessionStorage.setItem("token", text.replace(TOKEN_PART, "").replace(/[^!-~]/g, ""));
}

export const hasToken = () => Boolean(sessionStorage.getItem("token"));

/**
 * @param {string} path
 * @returns {Promise<unknown>}
 */
export async function get(path) {
  if (!hasToken()) throw new Refused(401, "There is no token.");
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}` };
  const response = await fetch(`inspector/${path}`, { headers, signal: AbortSignal.timeout(30_000) }).catch(() => {
    throw new Refused(0, "The server does not answer.");
  });
  /** @type {unknown} */
  const body = await response.json();
  if (!response.ok) throw new Refused(response.status, /** @type {{ error: string }} */ (body).error);
  return body;
}
