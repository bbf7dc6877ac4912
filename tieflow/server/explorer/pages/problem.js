// What went wrong, and what to do about it.

import { get, keepToken, pause } from "../api.js";
import { html } from "../dom.js";

const TITLES = {
  empty_store: "No check-ins yet",
  store_unavailable: "The store is out of reach",
  store_refused: "The store refuses tieflow",
  unreachable: "The server is out of reach",
  unauthorized: "This server needs its token",
  unknown_user: "No such user",
  unknown_place: "No such place",
  not_found: "No such page",
  bad_input: "That cannot be shown",
};
const PASSING = ["empty_store", "store_unavailable", "unreachable"];

export const titleOf = (error) => TITLES[error.code] ?? "Something went wrong";

async function whenMended(signal, retry) {
  while (!signal.aborted) {
    await pause(1500);
    if (await get("status", {}, signal).catch(() => false)) return retry();
  }
}

function tokenForm(retry) {
  const input = html("input", {
    type: "password",
    autocomplete: "current-password",
    "aria-label": "Token",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(input.value.trim());
    retry();
  };
  const wasWrong = sessionStorage.getItem("token");
  return [
    html(
      "p.muted",
      wasWrong ? "That is not the token." : "It is the value of TIEFLOW_TOKEN where the server runs.",
    ),
    html("form", { onsubmit }, input, html("button", "Open")),
  ];
}

export function problemPage(error, signal, retry) {
  if (error.code === undefined) reportError(error);
  const passes = PASSING.includes(error.code);
  if (passes) whenMended(signal, retry);
  const advice = [
    html("p.muted", error.message),
    error.code === "empty_store" &&
      html(
        "pre",
        "tieflow replay checkins.csv   # your own data\ntieflow demo --serve          # a generated city",
      ),
    passes
      ? html("p.muted", "This page goes on by itself when that changes.")
      : html("a", { href: "#/" }, "To the overview"),
  ];
  const title = html("h1", { tabindex: -1 }, titleOf(error));
  return html("section.problem", title, error.code === "unauthorized" ? tokenForm(retry) : advice);
}
