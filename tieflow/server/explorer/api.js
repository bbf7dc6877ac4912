// Calls to the server. Those of a page end when the page is left.

let leaving = new AbortController();

export class Failure extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** Cancels what the previous page asked for, and gives the new page's signal. */
export function beginPage() {
  leaving.abort();
  leaving = new AbortController();
  return leaving.signal;
}

export const keepToken = (token) => sessionStorage.setItem("token", token);

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function queryString(parameters) {
  const entries = Object.entries(parameters).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value == null || value === "" ? [] : [[name, value]])),
  );
  return entries.length ? `?${new URLSearchParams(entries)}` : "";
}

export async function send(url, { body, signal = leaving.signal } = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  try {
    return await fetch(url, { method: body === undefined ? "GET" : "POST", headers, body, signal });
  } catch (error) {
    if (signal.aborted) throw error;
    throw new Failure({ code: "unreachable", message: "nothing answers at this address" });
  }
}

export async function checked(response) {
  if (response.ok) return response;
  const unexplained = { error: { code: "internal", message: `HTTP status ${response.status}` } };
  throw new Failure((await response.json().catch(() => unexplained)).error);
}

export async function get(path, parameters = {}, signal = leaving.signal) {
  return (await checked(await send(`v1/${path}${queryString(parameters)}`, { signal }))).json();
}

export async function post(path, content) {
  return (await checked(await send(`v1/${path}`, { body: JSON.stringify(content) }))).json();
}

/** Asks until the server has finished reading a large store. */
export async function getComplete(path, parameters) {
  const { signal } = leaving;
  for (;;) {
    const answer = await get(path, parameters, signal);
    if (answer.complete) return answer;
    await pause(300);
  }
}
