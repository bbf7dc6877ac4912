// One place: how it is used, by whom, and how well its visitors know each other.

import { get } from "../api.js";
import { isLocated, mapChart } from "../charts/map.js";
import { seriesChart } from "../charts/series.js";
import { html } from "../dom.js";
import { count, counted, day, duration, milliseconds, moment, percent, score } from "../format.js";
import { named, placeName, userLink } from "../links.js";
import { card, costly, figures, grid, heading, isSmall, later, nothing, ranking } from "../widgets.js";

const MOST_PRESENT_SHOWN = 40;
const MOST_PAIRS_SCORED = 1200;
const STEP_NAMES = { "1m": "minute", "1h": "hour", "24h": "day", "168h": "week" };
const DAY_MS = 86_400_000;

/** Points in the middle of their steps. `describe` gives each one's value and tooltip. */
function overTime(steps, startOf, every, describe) {
  const [step, starts] = [milliseconds(every), steps.map((each) => Date.parse(startOf(each)))];
  const title = step < DAY_MS ? moment : step > DAY_MS ? (time) => `From ${day(time)}` : day;
  const points = steps.map((each, at) => {
    const { lines, ...rest } = describe(each);
    return { ...rest, time: starts[at] + step / 2, lines: [title(starts[at]), ...lines] };
  });
  return () => ({
    points: points.filter(({ value }) => value != null),
    from: starts[0],
    to: starts.at(-1) + step,
    step,
  });
}

function activityChart({ steps, every }, options, describe) {
  if (!steps.length) return nothing("Nobody has checked in here.");
  return seriesChart(
    options,
    overTime(steps, (step) => step.start, every, describe),
  );
}

async function strengthIsAtHand({ regulars: [a, b] }) {
  return !b || isSmall(await get("status")) || (await get("pair", { a: a.user, b: b.user })).strength != null;
}

async function connectedness(place, { steps }) {
  const busy = steps.filter((step) => step.checkins > 1).length;
  const sample = Math.max(2, Math.min(200, Math.floor(MOST_PAIRS_SCORED / (busy + 1))));
  const { series, every } = await get("connectedness", { place, every: "auto", sample });
  if (series.every((step) => step.connectedness == null))
    return nothing("No two people were ever here together.");
  const most = Math.max(...series.map((step) => step.people));
  const describe = ({ connectedness: value, error, people, sampled, encounters }) => ({
    value,
    error,
    radius: 2 + 2.5 * Math.sqrt(people / most),
    lines: [
      `${percent(value)} among ${counted(people, "person", "people")}`,
      sampled < encounters &&
        `± ${percent(error)}, from ${count(sampled)} of ${counted(encounters, "encounter")}`,
    ],
  });
  const format = (share) => `${+(100 * share).toFixed(1)}%`;
  const options = {
    label: "Connectedness over time",
    shape: "dots",
    tone: "meet",
    height: 210,
    least: 0.04,
    format,
  };
  return seriesChart(
    options,
    overTime(series, (step) => step.since, every, describe),
  );
}

function present({ present: users }) {
  const more = users.length - MOST_PRESENT_SHOWN;
  if (!users.length) return nothing("Nobody is here.");
  const chips = users.slice(0, MOST_PRESENT_SHOWN).map((user) => html("li", userLink(user)));
  return html("ul.chips", chips, more > 0 && html("li.muted", `and ${count(more)} more`));
}

export async function placePage({ id }) {
  const [place, activity] = await Promise.all([
    get("place", { place: id }),
    get("activity", { place: id, k: 8 }),
  ]);
  const where = isLocated(place) && `${place.lat.toFixed(5)}, ${place.lon.toFixed(5)}`;
  const details = [place.category, place.name && place.place, where].filter(Boolean);
  const step = STEP_NAMES[activity.every] ?? duration(milliseconds(activity.every) / 1000);
  const regulars = activity.regulars.map(({ user, checkins }) => ({
    label: userLink(user),
    value: checkins,
  }));
  const columns = isLocated(place) ? 4 : 6;
  return [
    heading(
      "Place",
      named(placeName(place)),
      details.map((text, at) => [at > 0 && " · ", named(text)]),
    ),
    figures(
      ["Check-ins", count(place.checkins)],
      ["Visitors", count(place.visitors), `like ${score(place.effective_visitors)} equally frequent ones`],
      ["Entropy", score(place.entropy), "low is private, high is public"],
      ["Weight", score(Math.exp(-place.entropy)), "what one meeting here is worth"],
    ),
    grid(
      card(
        {
          title: "Connectedness",
          about: "The mean strength between people who were here together; a band is the error of a sample",
        },
        later(async () =>
          costly(await strengthIsAtHand(activity), "Work it out", () => connectedness(place.place, activity)),
        ),
      ),
      card(
        { title: "Visitors", about: `Per ${step}`, columns: 6 },
        activityChart(
          activity,
          { label: "Visitors over time", shape: "columns", tone: "a", least: 4 },
          (each) => ({
            value: each.visitors,
            lines: [counted(each.visitors, "visitor"), counted(each.checkins, "check-in")],
          }),
        ),
      ),
      card(
        { title: "Entropy", about: "Of all check-ins until then", columns: 6 },
        activityChart(activity, { label: "Entropy over time", shape: "line", tone: "b" }, (each) => ({
          value: each.entropy,
          lines: [`entropy ${score(each.entropy)}`],
        })),
      ),
      card(
        { title: "Regulars", about: "By check-ins", columns },
        ranking(regulars, { format: count, empty: "Nobody." }),
      ),
      card({ title: "Here now", about: `As of ${moment(place.at)} UTC`, columns }, present(place)),
      isLocated(place) &&
        card({ title: "Around it", columns }, mapChart([{ ...place, weight: 1 }], { height: 280 })),
    ),
  ];
}
