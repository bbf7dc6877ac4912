// A map with no tiles: the store's own places draw the shape of the town.

import { getComplete } from "../api.js";
import { html, svg } from "../dom.js";
import { count, counted, shortened } from "../format.js";
import { placeAddress, placeName } from "../links.js";
import { chart, multiples, round } from "./frame.js";
import { tip } from "./tip.js";
import { Viewport } from "./viewport.js";

const MOST_LABELS = 7;
const PANS = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] };
const ZOOMS = { "+": 2, "=": 2, "-": 0.5 };

export const isLocated = (venue) => venue.lat != null;

function graticule(view) {
  const { west, east, south, north } = view.edges;
  const step = round(110 / view.scale);
  const degrees = (value, signs) => `${+Math.abs(value).toFixed(5)}°${signs[+(value < 0)]}`;
  const metres = round(50 * view.metresPerPixel);
  const [right, bottom] = [view.width - 14, view.height - 24];
  return [
    multiples(step, west, east).map((lon) => [
      svg("line.rule", { x1: view.x(lon), x2: view.x(lon), y2: view.height }),
      view.x(lon) < view.width - 60 &&
        svg("text.tick", { x: view.x(lon) + 4, y: view.height - 6 }, degrees(lon, "EW")),
    ]),
    multiples(step, south, north).map((lat) => [
      svg("line.rule", { y1: view.y(lat), y2: view.y(lat), x2: view.width }),
      view.y(lat) > 18 &&
        view.y(lat) < bottom &&
        svg("text.tick", { x: 6, y: view.y(lat) - 4 }, degrees(lat, "NS")),
    ]),
    svg("path.scale", { d: `M${right},${bottom - 4}v4h${-metres / view.metresPerPixel}v-4` }),
    svg(
      "text.tick.end",
      { x: right - 4, y: bottom - 6 },
      metres < 1000 ? `${metres} m` : `${count(metres / 1000)} km`,
    ),
  ];
}

const dot = (view, venue, kind, r, remark) =>
  svg(
    `a.spot.${kind}`,
    {
      href: placeAddress(venue.place),
      tabindex: -1,
      ...tip(placeName(venue), remark, counted(venue.checkins, "check-in")),
    },
    svg("circle", { cx: view.x(venue.lon), cy: view.y(venue.lat), r }),
  );

function labels(view, marks) {
  const placed = [];
  for (const mark of marks) {
    const [x, middle] = [view.x(mark.lon), view.y(mark.lat)];
    const isClear = (y) => placed.every((other) => Math.abs(other.x - x) > 110 || Math.abs(other.y - y) > 22);
    const isInside = (y) => x > 40 && x < view.width - 40 && y > 14 && y < view.height - 16;
    const y = [middle - mark.radius - 5, middle + mark.radius + 13].find(
      (each) => isClear(each) && isInside(each),
    );
    if (y && placed.length < MOST_LABELS) placed.push({ x, y, text: placeName(mark) });
  }
  return placed.map(({ x, y, text }) => svg("text.middle.haloed", { x, y }, shortened(text, 20)));
}

/** `marked` places, each with a `weight` and perhaps a `remark`, stand out. The map opens on `shown`. */
export function mapChart(marked, { height = 380, shown = marked } = {}) {
  const most = Math.max(...marked.map(({ weight }) => weight));
  const marks = marked.map((mark) => ({
    ...mark,
    radius: (marked.length > 40 ? 0.65 : 1) * (3.5 + 6.5 * Math.sqrt(mark.weight / most || 0)),
  }));
  let [view, others, timer, moves] = [null, [], 0, 0];

  const box = chart("Map", height, (width) => {
    if (view?.width !== width) {
      view = new Viewport(shown, width, height);
      fetchOthers(0);
    }
    const busiest = Math.max(...others.map(({ checkins }) => checkins), 1);
    return [
      graticule(view),
      others.map((venue) =>
        dot(view, venue, "other", 1.8 + 3 * Math.sqrt(venue.checkins / busiest), venue.category),
      ),
      marks.map((mark) => dot(view, mark, "a", mark.radius, mark.remark ?? mark.category)),
      labels(view, marks),
    ];
  });

  function fetchOthers(delay) {
    const move = ++moves;
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const found =
        box.isConnected && (await getComplete("places", { ...view.edges, k: 900 }).catch(() => null));
      if (!found || move !== moves) return;
      others = found.places.filter(
        (venue) => isLocated(venue) && !marks.some(({ place }) => place === venue.place),
      );
      box.redraw();
    }, delay);
  }

  function change(how) {
    how();
    box.redraw();
    fetchOthers(200);
  }

  box.classList.add("map");
  box.tabIndex = 0;
  box.ariaLabel = "Map. Arrow keys move it; plus and minus zoom.";
  box.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || !(event.key in PANS || event.key in ZOOMS)) return;
    event.preventDefault();
    change(() => (event.key in PANS ? view.pan(...PANS[event.key]) : view.zoom(ZOOMS[event.key])));
  };
  box.onpointermove = ({ buttons, movementX, movementY, pointerId }) => {
    if (buttons !== 1 || (!box.hasPointerCapture(pointerId) && Math.hypot(movementX, movementY) < 2)) return;
    box.setPointerCapture(pointerId);
    change(() => view.pan(-movementX, -movementY));
  };
  const button = (sign, title, factor) =>
    html(
      "button",
      { type: "button", "aria-label": title, onclick: () => change(() => view.zoom(factor)) },
      sign,
    );
  box.append(html("div.zoom", button("+", "Zoom in", 2), button("−", "Zoom out", 0.5)));
  return box;
}
