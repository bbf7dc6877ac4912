// What all charts need: a surface as wide as its box, scales, and round ticks.

import { html, put, svg } from "../dom.js";
import { timeFormat } from "../format.js";

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const STEPS = [
  SECOND,
  5 * SECOND,
  15 * SECOND,
  MINUTE,
  5 * MINUTE,
  15 * MINUTE,
  HOUR,
  3 * HOUR,
  6 * HOUR,
].concat([1, 2, 7, 14].map((days) => days * DAY));
const TICK_PX = 84;
const asSecond = timeFormat({ timeStyle: "medium" });
const asMinute = timeFormat({ timeStyle: "short" });
const asDay = timeFormat({ day: "numeric", month: "short" });
const asMonth = timeFormat({ month: "short", year: "numeric" });

/** A box that calls `draw(width)` for its shapes whenever its width changes, or on `box.redraw()`. */
export function chart(label, height, draw) {
  const surface = svg("svg", { role: "group", "aria-label": label, height });
  const box = html("div.chart", surface);
  box.redraw = () => box.clientWidth && put(surface, draw(box.clientWidth));
  new ResizeObserver(box.redraw).observe(box);
  return box;
}

export const linear = (low, high, from, to) => (value) =>
  from + ((value - low) / (high - low || 1)) * (to - from);

export const extent = (values) => [Math.min(...values), Math.max(...values)];

/** The least of 1, 2, 5, 10, 20 … that is at least `size`. */
export function round(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size);
}

export function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

/** [time, label] of round moments, as many as fit. */
export function timeTicks(low, high, width) {
  const least = ((high - low) * TICK_PX) / Math.max(width, TICK_PX);
  const step = STEPS.find((each) => each >= least);
  if (step) {
    const label = (time) => (time % DAY === 0 ? asDay : step < MINUTE ? asSecond : asMinute)(time);
    return multiples(step, low, high).map((time) => [time, label(time)]);
  }
  const months =
    [1, 2, 3, 6].find((each) => each * 30 * DAY >= least) ?? 12 * round(Math.max(1, least / 365 / DAY));
  const monthOf = (time) => 12 * (new Date(time).getUTCFullYear() - 1970) + new Date(time).getUTCMonth();
  const starts = multiples(months, monthOf(low - 1) + 1, monthOf(high)).map((month) => Date.UTC(1970, month));
  return starts.map((time) => [time, asMonth(time)]);
}

export const tickLabels = (ticks, x, y, width) =>
  ticks
    .filter(([time]) => x(time) > 26 && x(time) < width - 26)
    .map(([time, label]) => svg("text.tick.middle", { x: x(time), y }, label));
