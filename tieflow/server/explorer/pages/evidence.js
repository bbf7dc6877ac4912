// "Why?" for a pair: a row for each place, with both users' check-ins and its share of the scores.

import { get } from "../api.js";
import { extent } from "../charts/frame.js";
import { lanesChart, timeAxis } from "../charts/lanes.js";
import { html, put } from "../dom.js";
import { counted, percent, score } from "../format.js";
import { named, period, placeLink } from "../links.js";
import { bar, card, choice, later, legend, nothing } from "../widgets.js";

const PLACES_AT_ONCE = 8;
const HOUR_MS = 3_600_000;
const ORDERS = {
  tie: (part) => part.weighted_frequency,
  influence: (part) => part.followship_ab + part.followship_ba,
};

function rangeOf(timelines) {
  const [first, last] = extent(timelines.flatMap(({ a, b }) => extent([...a, ...b].map(Date.parse))));
  const margin = Math.max(0.02 * (last - first), HOUR_MS / 4);
  return [first - margin, last + margin];
}

function share(part, total, tone) {
  const fraction = part / total || 0;
  return html("div.share", bar(fraction, tone), html("span.number", fraction ? percent(fraction) : "–"));
}

function table(pair, parts, timelines, halfLife) {
  const range = rangeOf(timelines);
  const row = (timeline, at) => {
    const [part, hidden] = [parts[at], timeline.earlier_checkins];
    const met = part.cooccurrences ? `met ${part.cooccurrences}×` : "never met";
    return html(
      "div.row",
      html(
        "div.label",
        placeLink(part),
        html("small.muted", `${met} · entropy ${score(part.entropy)}`),
        hidden > 0 && html("small.muted", `${counted(hidden, "earlier check-in")} not drawn`),
      ),
      lanesChart(pair, part, timeline, range, halfLife),
      share(part.weighted_frequency, pair.weighted_frequency, "meet"),
      html(
        "div",
        share(part.followship_ab, pair.followship_ab, "a"),
        share(part.followship_ba, pair.followship_ba, "b"),
      ),
    );
  };
  const titles = [
    html("div", "Place"),
    timeAxis(range),
    html("div", { title: "The place's share of weighted frequency" }, "Share of tie"),
    html("div", { title: "The place's share of followship, in each direction" }, "Share of influence"),
  ];
  return html("div.evidence", html("div.row.titles", titles), timelines.map(row));
}

async function evidence(pair, parts, halfLife) {
  const [slot, timelines] = [html("div"), []];
  async function showMore() {
    const place = parts.slice(timelines.length, timelines.length + PLACES_AT_ONCE).map((part) => part.place);
    timelines.push(...(await get("timelines", { a: pair.a, b: pair.b, place, ...period() })));
    const left = parts.length - timelines.length;
    const onclick = ({ target }) => target.replaceWith(later(showMore));
    put(
      slot,
      table(pair, parts, timelines, halfLife),
      left > 0 && html("button.more", { type: "button", onclick }, `Show more of the ${parts.length} places`),
    );
  }
  await showMore();
  const [a, b] = [pair.a, pair.b];
  return [
    slot,
    legend(
      ["point.a", named(a)],
      ["point.b", named(b)],
      ["stroke.thick.meet", "Together"],
      ["stroke.a", [named(a), " leads"]],
      ["stroke.b", [named(b), " leads"]],
      ["stroke.dashed.idle", "Not counted: the follower was here first"],
    ),
  ];
}

export function evidenceCard(pair, asked, halfLife) {
  const order = Object.hasOwn(ORDERS, asked ?? "") ? asked : pair.cooccurrences ? "tie" : "influence";
  const parts = pair.contributions.toSorted((one, other) => ORDERS[order](other) - ORDERS[order](one));
  return card(
    {
      title: "Why?",
      about: "Dots are check-ins. A line joins a check-in to the other user's next one: a doublet.",
      tools: parts.length > 1 && choice("order", order, { tie: "By tie", influence: "By influence" }),
    },
    parts.length ? later(() => evidence(pair, parts, halfLife)) : nothing("No place links these two."),
  );
}
