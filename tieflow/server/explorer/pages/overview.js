// The store at a glance, and ways into it.

import { get, getComplete } from "../api.js";
import { isLocated, mapChart } from "../charts/map.js";
import { count, moment, score } from "../format.js";
import { named, pairLink, placeLink, userLink } from "../links.js";
import { card, costly, figures, grid, heading, isSmall, later, ranking } from "../widgets.js";

/** Ranking everyone goes through every pair of a crowd. */
const hasCrowd = ({ places }) => places.some(({ visitors }) => visitors > 3000);

async function strongestTies() {
  const ties = await get("top", { k: 8 });
  const rows = ties.map(({ a, b, score: value }) => ({ label: pairLink(a, b), value }));
  return ranking(rows, { format: score, tone: "meet", empty: "No two users have met yet." });
}

async function greatestLeaders() {
  const leaders = await get("top", { by: "leaders", k: 8 });
  const rows = leaders.map(({ user, score: value }) => ({ label: userLink(user), value }));
  return ranking(rows, { format: score, tone: "b", empty: "Nobody has followed anyone yet." });
}

async function busiestPlaces(busiest) {
  const rows = (await busiest).places
    .slice(0, 8)
    .map((venue) => ({ label: placeLink(venue), value: venue.checkins }));
  return ranking(rows, { format: count, empty: "There are no places yet." });
}

async function map(busiest) {
  const shown = (await busiest).places.filter(isLocated);
  if (!shown.length) return null;
  const marked = shown.slice(0, 8).map((venue) => ({ ...venue, weight: venue.checkins }));
  return card(
    { title: "Map", about: "Drag to move; each dot is a place" },
    mapChart(marked, { height: 420, shown }),
  );
}

export async function overviewPage() {
  const status = await get("status");
  const busiest = getComplete("places", { k: 400 });
  const ofWholeStore = (action, load) =>
    later(async () => costly(isSmall(status) && !hasCrowd(await busiest), action, load));
  const { latest } = status;
  return [
    heading("Overview", "Who knows whom, and who follows whom", [
      named(status.store),
      ` · window ${status.window} · half-life ${status.half_life} · span ${status.span}`,
    ]),
    figures(
      ["Check-ins", count(status.checkins)],
      ["Users", count(status.users)],
      ["Places", count(status.places)],
      ["Latest check-in", latest ? moment(latest) : "–"],
    ),
    grid(
      card(
        { title: "Strongest ties", about: "Pairs who meet in many quiet places, by EBM", columns: 4 },
        ofWholeStore("Rank all pairs", strongestTies),
      ),
      card(
        { title: "Greatest leaders", about: "By their total influence on others", columns: 4 },
        ofWholeStore("Rank all users", greatestLeaders),
      ),
      card(
        { title: "Busiest places", about: "By check-ins", columns: 4 },
        later(() => busiestPlaces(busiest)),
      ),
    ),
    later(() => map(busiest)),
  ];
}
