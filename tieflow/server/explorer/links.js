// Every view has an address, which holds all of its state.

import { queryString } from "./api.js";
import { html } from "./dom.js";

export function here() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { page, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export const address = (page, parameters = {}) => `#/${page}${queryString(parameters)}`;

export const changed = (parameters) => address(here().page, { ...here().parameters, ...parameters });

/** The period that the user chose, which stays with them from one user or pair to the next. */
export function period() {
  const { since, until } = here().parameters;
  return { since, until };
}

export const userAddress = (id) => address("user", { id, ...period() });
export const pairAddress = (a, b, order) => address("pair", { a, b, order, ...period() });
export const placeAddress = (id) => address("place", { id });

export const placeName = (venue) => venue.name ?? venue.place;

/** Isolated, so that right-to-left text does not reorder what stands around it. */
export const named = (text) => html("bdi", text);

export const userLink = (id) => html("a", { href: userAddress(id) }, named(id));
export const placeLink = (venue) => html("a", { href: placeAddress(venue.place) }, named(placeName(venue)));

export const pairLink = (a, b) =>
  html("a", { href: pairAddress(a, b) }, named(a), html("span.muted", " & "), named(b));
