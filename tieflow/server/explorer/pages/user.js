// One user: their ties, leaders, followers and places.

import { get, post } from "../api.js";
import { isLocated, mapChart } from "../charts/map.js";
import { networkChart } from "../charts/network.js";
import { html } from "../dom.js";
import { count, counted, percent, score } from "../format.js";
import { named, pairAddress, period, placeLink, userLink } from "../links.js";
import { searchBox } from "../search.js";
import {
  card,
  choice,
  costly,
  grid,
  heading,
  isSmall,
  later,
  legend,
  nothing,
  periodForm,
  ranking,
} from "../widgets.js";

const MEASURES = {
  ebm: {
    title: "EBM",
    about: "By how often, and how widely, they meet",
    format: score,
    // Unfitted EBM has no upper limit, and gives even one chance meeting about 0.5.
    weightOf: (value, { score: most, model }) =>
      model === "default"
        ? (Math.log1p(value) / Math.log1p(Math.max(3, Math.min(most, 12)))) ** 2
        : value / most,
  },
  strength: {
    title: "Strength",
    about: "By the chance that they know each other",
    format: percent,
    most: 1,
    weightOf: (value) => value,
  },
};
const MOST_TIES = 16;
const MOST_EDGES = 24;
const FAINTEST_EDGE = 0.14;

const rowsOf = (user, ranked, order) =>
  ranked.map(({ user: other, score: value }) => ({
    label: userLink(other),
    value,
    why: pairAddress(user, other, order),
  }));

async function network(user, by, ranked) {
  if (!ranked.length) return nothing(named(user), " has not met anyone.");
  const { title, format, weightOf } = MEASURES[by];
  const drawn = (value) => ({
    weight: Math.min(1, weightOf(Math.max(0, value), ranked[0]) || 0),
    text: `${title} ${format(value)}`,
  });
  const pairs = ranked.flatMap((one, at) => ranked.slice(0, at).map((other) => [other.user, one.user]));
  const among = await post("pairs", { pairs, strength: by === "strength", ...period() });
  const edges = among
    .filter((pair) => pair.cooccurrences)
    .map((pair) => ({ a: pair.a, b: pair.b, ...drawn(pair[by]) }))
    .filter(({ weight }) => weight >= FAINTEST_EDGE)
    .sort((one, other) => other.weight - one.weight)
    .slice(0, MOST_EDGES);
  return [
    networkChart(
      user,
      ranked.map((tie) => ({ user: tie.user, ...drawn(tie.score) })),
      edges,
    ),
    legend(["stroke.a", ["A tie of ", named(user)]], ["stroke.meet", "The strongest ties among them"]),
  ];
}

async function influence(user, by, empty) {
  const ranked = await get("top", { user, by, k: 6, ...period() });
  return ranking(rowsOf(user, ranked, "influence"), { format: score, tone: "b", empty });
}

async function mayKnow(user) {
  const { suggestions } = await get("recommend", { user, k: 6 });
  const item = ({ id, reason }) => html("li", userLink(id), html("small.muted", reason));
  return suggestions.length
    ? html("ul.reasoned", suggestions.map(item))
    : nothing("Nobody is left to suggest.");
}

function placeCards({ most_visited: haunts }) {
  const rows = haunts.slice(0, 10).map((haunt) => ({ label: placeLink(haunt), value: haunt.own_checkins }));
  const marked = haunts
    .filter(isLocated)
    .map((haunt) => ({ ...haunt, weight: haunt.own_checkins, remark: counted(haunt.own_checkins, "visit") }));
  return [
    card(
      { title: "Most visited", about: "By check-ins, over all time", columns: marked.length ? 4 : 12 },
      ranking(rows, { format: count, empty: "No check-ins are left." }),
    ),
    marked.length > 0 && card({ title: "Where they go", columns: 8 }, mapChart(marked, { height: 350 })),
  ];
}

export async function userPage({ id, by: asked }) {
  const by = asked === "strength" ? asked : "ebm";
  const [profile, status] = await Promise.all([get("user", { user: id, k: 200 }), get("status")]);
  const { user } = profile;
  const ties = get("top", { user, by, k: MOST_TIES, ...period() });
  const measures = choice("by", by, { ebm: "EBM", strength: "Strength" });
  const closest = async () =>
    ranking(rowsOf(user, (await ties).slice(0, 14)), { ...MEASURES[by], empty: "Nobody yet." });
  return [
    heading(
      "User",
      named(user),
      `${counted(profile.checkins, "check-in")} at ${counted(profile.places, "place")}`,
      searchBox("Compare with…", (other) => pairAddress(user, other), false),
      periodForm(),
    ),
    grid(
      card(
        {
          title: "Network",
          about: "Click a person to go to them, or a line to see why",
          columns: 8,
          tools: measures,
        },
        later(async () => network(user, by, await ties)),
      ),
      card({ title: "Closest ties", about: MEASURES[by].about, columns: 4 }, later(closest)),
      card(
        { title: "Leaders", about: ["Where they go, ", named(user), " goes later"], columns: 4 },
        later(() => influence(user, "leaders", "They follow nobody.")),
      ),
      card(
        { title: "Followers", about: ["They go where ", named(user), " has been"], columns: 4 },
        later(() => influence(user, "followers", "Nobody follows them.")),
      ),
      card(
        { title: "May also know", about: "Through shared friends and places", columns: 4 },
        costly(isSmall(status), "Suggest people", () => mayKnow(user)),
      ),
      placeCards(profile),
    ),
  ];
}
