// The parts that pages are made of.

import { html, put } from "./dom.js";
import { changed, period } from "./links.js";

export const heading = (kind, title, detail, ...tools) =>
  html(
    "div.heading",
    html("div", html("p.kind", kind), html("h1", { tabindex: -1 }, title), html("p.muted", detail)),
    html("div.tools", tools),
  );

/** `columns` is its width, out of twelve. */
export const card = ({ title, about, columns = 12, tools }, ...content) =>
  html(
    "section.card",
    { style: { "--columns": columns }, "aria-label": title },
    html("header", html("div", html("h2", title), about && html("p.muted", about)), tools),
    content,
  );

export const grid = (...cards) => html("div.grid", cards);

/** Each figure is [label, value, remark]. */
export const figures = (...rows) =>
  html(
    "dl.figures",
    rows.map(([label, value, remark]) =>
      html("div", html("dt", label), html("dd.value", value), remark && html("dd.muted", remark)),
    ),
  );

export const nothing = (...text) => html("p.nothing", text);

export const bar = (share, tone = "a") =>
  html(`span.bar.${tone}`, { style: { "--share": `${100 * Math.max(0, share || 0)}%` } });

/** Each row is { label, value, remark, why }, where `why` is the address of its evidence. */
export function ranking(rows, { format, tone, empty, most = Math.max(...rows.map((row) => row.value)) }) {
  if (!rows.length) return nothing(empty);
  const item = ({ label, value, remark, why }) =>
    html(
      "li",
      html("span.label", label, remark && html("small.muted", remark)),
      bar(value / most, tone),
      html("span.number", format(value)),
      why && html("a.why", { href: why }, "why?"),
    );
  return html("ol.ranking", rows.map(item));
}

export const legend = (...entries) =>
  html(
    "ul.legend",
    entries.map(([mark, text]) => html("li", html(`i.${mark}`), html("span", text))),
  );

/** Links that set one parameter of the address. */
export const choice = (name, chosen, titles) =>
  html(
    "div.choice",
    Object.entries(titles).map(([value, title]) =>
      html("a", { href: changed({ [name]: value }), "aria-current": value === chosen && "true" }, title),
    ),
  );

/** Stands in for content that is on its way. A failure stays within it. */
export function later(load) {
  const slot = html("div.slot", { "aria-busy": "true" });
  load()
    .catch((error) => {
      if (error.code === undefined) reportError(error);
      return html("p.nothing.failed", error.message);
    })
    .then((content) => put(slot, content).removeAttribute("aria-busy"));
  return slot;
}

export const isSmall = (status) => status.checkins <= 300_000;

/** `later`, for what reads the whole store. Unless that is quick, it waits for a click. */
export function costly(isQuick, action, load) {
  if (isQuick) return later(load);
  const button = html("button", { type: "button", onclick: () => offer.replaceWith(later(load)) }, action);
  const offer = html("div.nothing", button, html("p", "This reads the whole store, which may take a while."));
  return offer;
}

export function periodForm() {
  const chosen = period();
  const field = (name, title) =>
    html("label", title, html("input", { type: "date", name, value: chosen[name]?.slice(0, 10) }));
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = changed(Object.fromEntries(new FormData(event.target)));
  };
  return html(
    "form.period",
    { onsubmit },
    field("since", "Since"),
    field("until", "Before"),
    html("button", "Apply"),
    (chosen.since || chosen.until) && html("a", { href: changed({ since: null, until: null }) }, "All time"),
  );
}
