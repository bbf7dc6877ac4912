// Two users' check-ins at one place, in a lane each, with a line for every doublet between them.

import { svg } from "../dom.js";
import { duration, moment } from "../format.js";
import { chart, linear, tickLabels, timeTicks } from "./frame.js";
import { tip } from "./tip.js";

const HEIGHT = 58;
const LANES = { a: 13, b: HEIGHT - 13 };
const MARGIN = 8;

const scale = ([from, to], width) => linear(from, to, MARGIN, width - MARGIN);

export const timeAxis = (range) =>
  chart("Time, in UTC", 18, (width) =>
    tickLabels(timeTicks(...range, width), scale(range, width), 12, width),
  );

function doubletShape(doublet, pair, part, x, halfLife) {
  const [lead, follow] = doublet.leader === pair.a ? "ab" : "ba";
  const [led, followed] = [doublet.led_at, doublet.followed_at].map(Date.parse);
  const [x1, x2, y1, y2] = [x(led), x(followed), LANES[lead], LANES[follow]];
  const counts = part[`depth_${lead}${follow}`] > 0;
  const title = doublet.cooccurrence ? "Co-occurrence" : `${pair[follow]} followed ${pair[lead]}`;
  const remark = !counts && !doublet.cooccurrence && `Adds no influence: ${pair[follow]} was here first`;
  const d = `M${x1},${y1}C${x1},${HEIGHT / 2} ${x2},${HEIGHT / 2} ${x2},${y2}`;
  const kind = doublet.cooccurrence ? "meet" : counts ? lead : "idle";
  const fading = kind === lead && 0.25 + 0.75 * 0.5 ** ((followed - led) / halfLife);
  return svg(
    `g.doublet.${kind}`,
    tip(title, `${moment(led)}, then ${duration((followed - led) / 1000)} later`, remark),
    svg("path.grip", { d }),
    svg("path", { d, "stroke-opacity": fading }),
  );
}

/** `part` is the place's contribution to the pair, and `halfLife` is in milliseconds. */
export function lanesChart(pair, part, timeline, range, halfLife) {
  return chart(`Check-ins at ${part.name ?? part.place}`, HEIGHT, (width) => {
    const x = scale(range, width);
    const meetingsOnTop = timeline.doublets.toSorted((one, other) => one.cooccurrence - other.cooccurrence);
    return [
      timeTicks(...range, width).map(([time]) =>
        svg("line.rule.faint", { x1: x(time), x2: x(time), y2: HEIGHT }),
      ),
      Object.values(LANES).map((y) => svg("line.rule", { x2: width, y1: y, y2: y })),
      meetingsOnTop.map((doublet) => doubletShape(doublet, pair, part, x, halfLife)),
      Object.entries(LANES).map(([who, cy]) =>
        timeline[who].map((time) =>
          svg(`circle.checkin.${who}`, {
            cx: x(Date.parse(time)),
            cy,
            r: 4.5,
            ...tip(pair[who], moment(time)),
          }),
        ),
      ),
    ];
  });
}
