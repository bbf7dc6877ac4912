// Shows the page that the address names.

import { beginPage } from "./api.js";
import { hideTip } from "./charts/tip.js";
import { html, put } from "./dom.js";
import { address, here, userAddress } from "./links.js";
import { livePage } from "./pages/live.js";
import { overviewPage } from "./pages/overview.js";
import { pairPage } from "./pages/pair.js";
import { placePage } from "./pages/place.js";
import { problemPage } from "./pages/problem.js";
import { referencePage } from "./pages/reference.js";
import { userPage } from "./pages/user.js";
import { searchBox } from "./search.js";

const PAGES = new Map(
  Object.entries({
    "": overviewPage,
    user: userPage,
    pair: pairPage,
    place: placePage,
    live: livePage,
    api: referencePage,
  }),
);
const root = document.documentElement;
const main = document.querySelector("main");

async function show() {
  const [signal, { page, parameters }] = [beginPage(), here()];
  root.dataset.loading = "";
  let content;
  try {
    const missing = { code: "not_found", message: "the explorer has no page at this address" };
    content = await (PAGES.get(page)?.(parameters, signal) ?? Promise.reject(missing));
  } catch (error) {
    content = signal.aborted || problemPage(error, signal, show);
  }
  if (signal.aborted) return;
  const title = put(main, content).querySelector("h1");
  const before = document.title;
  document.title = `${title.textContent} · tieflow`;
  if (document.title !== before) scrollTo(0, 0);
  if (!document.activeElement.matches("input")) title.focus({ preventScroll: true });
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === address(page) ? "page" : null;
  hideTip();
  delete root.dataset.loading;
}

const search = searchBox("Find a user or a place", userAddress, true);
search.append(html("kbd", "/"));
put(document.querySelector("#search"), search);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  search.querySelector("input").focus();
});

root.dataset.theme = localStorage.getItem("theme") ?? "";
document.querySelector("#theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", (root.dataset.theme = next === system ? "" : next));
});

addEventListener("hashchange", show);
show();
