import { words } from "./page.js";

// Whatever is sent can be sent again without harm, so giving up is safe.
const PATIENCE_MS = 30_000;

/** A request that was not accepted. `problems` maps a field, or "detail", to what is wrong. */
export class Refused extends Error {
  constructor(problems, status) {
    super(Object.values(problems).flat().join(" "));
    Object.assign(this, { problems, status });
  }
}

export const get = (path, query) => request("GET", `${path}?${new URLSearchParams(query)}`);

export async function post(path, body = {}) {
  const answer = await request("POST", `/api/v1/${path}`, body);
  document.dispatchEvent(new Event("posted"));
  return answer;
}

export async function request(method, path, body) {
  const response = await fetch(path, {
    method,
    headers: {
      "Content-Type": "application/json",
      "Accept-Language": document.documentElement.lang,
      // From the cookie, which a sign-in in another tab renews.
      "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "",
    },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  // A hotel's Wi-Fi answers anything with its own page.
  if (response?.ok && (answer || method !== "GET")) return answer;
  if (response?.status === 401 || answer?.detail?.startsWith("CSRF")) throw new Refused({ detail: words.signedOut }, 401);
  throw new Refused(answer ?? { detail: words.offline }, response?.status);
}
