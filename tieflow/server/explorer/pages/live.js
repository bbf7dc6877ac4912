// The store as it changes: rate, lag and new meetings.

import { get } from "../api.js";
import { seriesChart } from "../charts/series.js";
import { html, put } from "../dom.js";
import { clock, compact, count, day, duration, moment } from "../format.js";
import { pairLink, placeLink } from "../links.js";
import { follow } from "../stream.js";
import { card, figures, grid, heading, nothing, ranking } from "../widgets.js";
import { titleOf } from "./problem.js";

const SHOWN_MS = 60_000;
const MOST_MEETINGS = 13;
const LAG_UNITS = [
  ["days", 86_400],
  ["hours", 3600],
  ["minutes", 60],
  ["seconds", 1],
];

function meetingRow(meeting) {
  const [first, latest] = [meeting.a_time, meeting.b_time].map(Date.parse);
  return html(
    "li",
    html("time.muted", { title: moment(latest) }, clock(latest)),
    html("span.label", pairLink(meeting.a, meeting.b)),
    html("span.label", placeLink(meeting)),
    html("small.muted", `${duration((latest - first) / 1000)} apart`),
  );
}

function meetingFeed() {
  const list = html("ol.feed");
  const waiting = nothing("Waiting for two people to meet…");
  const button = html("button", { type: "button" }, "Pause");
  button.onclick = () => put(button, button.textContent === "Pause" ? "Resume" : "Pause");
  function add(meeting) {
    // Rows hold still for whoever is about to follow a link.
    if (button.textContent !== "Pause" || list.matches(":hover, :focus-within")) return;
    waiting.remove();
    list.prepend(meetingRow(meeting));
    list.children[MOST_MEETINGS]?.remove();
  }
  const about = "Co-occurrences as they are stored; a sample, under load";
  return [card({ title: "New meetings", about, columns: 7, tools: button }, waiting, list), add];
}

const onKafka = (pulse) => pulse?.partitions.length > 0;
const lagOf = (pulse) =>
  onKafka(pulse) ? pulse.partitions.reduce((sum, { lag }) => sum + lag, 0) : pulse.behind_s;

function lagUnit(pulses) {
  if (onKafka(pulses.at(-1))) return ["messages", 1];
  const most = Math.max(...pulses.map(lagOf));
  return LAG_UNITS.find(([, size]) => most >= 2 * size) ?? LAG_UNITS.at(-1);
}

function headline(pulse) {
  const lag = pulse && lagOf(pulse);
  return figures(
    ["Rate", pulse?.per_second == null ? "–" : count(pulse.per_second), "check-ins a second"],
    onKafka(pulse)
      ? ["Lag", count(lag), "messages not yet stored"]
      : ["Lag", lag == null ? "–" : duration(lag), "from the latest check-in to now"],
    ["Check-ins", pulse ? count(pulse.checkins) : "–", "in the store"],
    [
      "Latest check-in",
      pulse?.latest ? clock(pulse.latest) : "–",
      pulse?.latest && `${day(pulse.latest)}, UTC`,
    ],
  );
}

function partitions({ partitions: rows, kafka_error: error }) {
  if (error) return card({ title: "Kafka" }, html("p.nothing.failed", error));
  const ranked = rows.map(({ partition, lag }) => ({ label: `Partition ${partition}`, value: lag }));
  return (
    rows.length > 0 && card({ title: "Lag by partition" }, ranking(ranked, { format: count, tone: "b" }))
  );
}

export async function livePage(_, signal) {
  await get("health");
  let pulses = [];
  const recent = (valueOf) => () => {
    const points = pulses.map((pulse) => ({ time: pulse.at, value: valueOf(pulse) }));
    const to = Math.max(pulses.at(-1)?.at ?? 0, (pulses[0]?.at ?? Date.now()) + SHOWN_MS / 3);
    return { points, from: pulses[0]?.at ?? Date.now(), to, step: 1000 };
  };
  const options = { shape: "line", height: 176, least: 4, format: compact };
  const rate = seriesChart(
    { ...options, label: "Rate", tone: "a" },
    recent((pulse) => pulse.per_second),
  );
  const lag = seriesChart(
    { ...options, label: "Lag", tone: "b", floats: true },
    recent((pulse) => lagOf(pulse) / lagUnit(pulses)[1]),
  );
  const [state, top, kafka] = [
    html("span", { role: "status" }),
    html("div", headline()),
    html("div.contents"),
  ];
  const [[feed, cooccurrence], unit] = [meetingFeed(), html("span", "In seconds")];
  const say = (tone, text) => state.textContent === text || put(state, html(`span.state.${tone}`, text));

  say("idle", "Connecting");
  follow(signal, {
    cooccurrence,
    pulse(pulse) {
      const at = Date.now();
      const comparable = pulses.filter((old) => old.at > at - SHOWN_MS && onKafka(old) === onKafka(pulse));
      pulses = pulse.per_second == null ? [] : [...comparable, { ...pulse, at }];
      say("meet", "Connected");
      put(top, headline(pulse));
      put(kafka, partitions(pulse));
      put(unit, `In ${lagUnit(pulses)[0]}`);
      [rate, lag].forEach((each) => each.redraw());
    },
    failure({ error }) {
      say("failed", `${titleOf(error)}: ${error.message}`);
      put(top, headline());
    },
  });
  return [
    heading("Live", "As check-ins arrive", state),
    top,
    grid(
      feed,
      html(
        "div.stack",
        { style: { "--columns": 5 } },
        card({ title: "Rate", about: "Check-ins a second" }, rate),
        card({ title: "Lag", about: unit }, lag),
        kafka,
      ),
    ),
  ];
}
