// A search box that suggests users and places, for the mouse and the keyboard.

import { get, pause } from "./api.js";
import { html, put } from "./dom.js";
import { counted } from "./format.js";
import { named, placeAddress, placeName } from "./links.js";

let boxes = 0;

function optionsOf(matches, userTarget, withPlaces) {
  const users = matches.users.map((user) => ({ title: user, remark: "user", href: userTarget(user) }));
  const places = matches.places.map((venue) => ({
    title: placeName(venue),
    remark: `${venue.category ?? "place"} · ${counted(venue.checkins, "check-in")}`,
    href: placeAddress(venue.place),
  }));
  return withPlaces ? [...users, ...places] : users;
}

export function searchBox(prompt, userTarget, withPlaces) {
  const id = `matches-${boxes++}`;
  const list = html("ul", { id, role: "listbox", "aria-label": "Matches", hidden: true });
  const input = html("input", {
    type: "search",
    role: "combobox",
    placeholder: prompt,
    maxlength: 1024,
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": prompt,
    "aria-controls": id,
    "aria-expanded": "false",
  });
  let [options, active, asking, answered] = [[], 0, new AbortController(), Promise.resolve()];

  function show(remark) {
    const item = (option, at) =>
      html(
        "li",
        {
          id: `${id}-${at}`,
          role: "option",
          "aria-selected": `${at === active}`,
          onclick: () => open(option),
        },
        named(option.title),
        html("small.muted", option.remark),
      );
    put(list, options.map(item), remark && html("li.muted", remark)).hidden = !list.firstChild;
    input.setAttribute("aria-expanded", !list.hidden);
    input.setAttribute("aria-activedescendant", options.length ? `${id}-${active}` : "");
  }

  function close() {
    asking.abort();
    options = [];
    show();
  }

  function open(option) {
    input.value = "";
    input.blur();
    location.hash = option.href;
  }

  async function ask(signal) {
    try {
      const matches = await get("search", { text: input.value, k: 6 }, signal);
      [options, active] = [optionsOf(matches, userTarget, withPlaces), 0];
      show(matches.complete ? !options.length && "No match" : "Still reading the store…");
      if (!matches.complete) pause(500).then(() => ask(signal));
    } catch (error) {
      if (signal.aborted) return;
      options = [];
      show(error.message);
    }
  }

  function search() {
    if (!input.value.trim()) return close();
    asking.abort();
    asking = new AbortController();
    answered = ask(asking.signal);
  }

  async function press({ key }) {
    if (key === "Escape") input.blur();
    // Enter is meant for what was typed, even if its matches have not come yet.
    if (key === "Enter") await answered.then(() => options.length && open(options[active]));
    if (key.match(/^Arrow(Up|Down)$/) && options.length) {
      active = (active + options.length + (key === "ArrowUp" ? -1 : 1)) % options.length;
      show();
    }
  }

  Object.assign(input, { oninput: search, onfocus: search, onblur: close, onkeydown: press });
  list.onmousedown = (event) => event.preventDefault();
  return html("div.search", input, list);
}
