// One quantity over time, as columns, a line, or dots with their errors.

import { svg } from "../dom.js";
import { compact } from "../format.js";
import { chart, linear, multiples, round, tickLabels, timeTicks } from "./frame.js";
import { tip } from "./tip.js";

const [LEFT, TOP, BOTTOM] = [46, 10, 24];

const SHAPES = {
  columns: (points, x, y, wide) =>
    points.map(({ time, value }) =>
      svg("rect.column", {
        x: x(time) - 0.4 * wide,
        width: 0.8 * wide,
        y: y(value),
        height: y(0) - y(value),
        rx: 1.5,
      }),
    ),
  line(points, x, y, _, floor) {
    const path = points.map(({ time, value }) => `${x(time)},${y(value)}`).join("L");
    const last = points.at(-1);
    return [
      floor === 0 && svg("path.area", { d: `M${x(points[0].time)},${y(0)}L${path}V${y(0)}Z` }),
      svg("path.line", { d: `M${path}` }),
      svg("circle.dot", { cx: x(last.time), cy: y(last.value), r: 3 }),
    ];
  },
  dots: (points, x, y) =>
    points.map(({ time, value, error, radius }) => [
      svg("line.stem", { x1: x(time), x2: x(time), y1: y(0), y2: y(value) }),
      error > 0 &&
        svg("path.error", { d: `M${x(time)},${y(Math.max(0, value - error))}V${y(value + error)}` }),
      svg("circle.dot", { cx: x(time), cy: y(value), r: radius }),
    ]),
};

/**
 * `read()` gives { points, from, to, step }, where a point is { time, value, lines }. Each stands for the
 * `step` milliseconds around its time. The scale spans `least` or more, from 0 unless it `floats`.
 */
export function seriesChart({ label, shape, tone, height = 170, least = 1, floats, format = compact }, read) {
  return chart(label, height, (width) => {
    const { points, from, to, step } = read();
    const lowest = floats && points.length ? Math.min(...points.map(({ value }) => value)) : 0;
    const highest = Math.max(lowest + least, ...points.map(({ value, error }) => value + (error ?? 0)));
    const gap = round((highest - lowest) / 4);
    const [floor, top] = [Math.floor(lowest / gap) * gap, Math.ceil(highest / gap) * gap];
    const [x, y] = [linear(from, to, LEFT, width - 4), linear(floor, top, height - BOTTOM, TOP)];
    const wide = x(step) - x(0);
    return [
      multiples(gap, floor - gap / 2, top + gap / 2).map((value) => [
        svg("line.rule", { x1: LEFT, x2: width, y1: y(value), y2: y(value) }),
        svg("text.tick.end", { x: LEFT - 8, y: y(value) + 4 }, format(value)),
      ]),
      tickLabels(timeTicks(from, to, width - LEFT), x, height - 5, width),
      points.length > 0 && svg(`g.${tone}`, SHAPES[shape](points, x, y, wide, floor)),
      points.map(
        ({ time, lines }) =>
          lines &&
          svg("rect.hover", {
            x: x(time) - wide / 2,
            width: wide,
            y: TOP,
            height: y(floor) - TOP,
            ...tip(...lines),
          }),
      ),
    ];
  });
}
