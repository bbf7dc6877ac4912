// A user among their ties. Closer ties sit nearer, and ties who know each other sit together.

import { svg } from "../dom.js";
import { shortened } from "../format.js";
import { pairAddress, userAddress } from "../links.js";
import { chart } from "./frame.js";
import { tip } from "./tip.js";

const HEIGHT = 440;
const MIDDLE = HEIGHT / 2;
const ROUNDS = 300;
const ELBOW_PX = 62;

/** Each tie goes next to the one before it that it knows best, so that circles of friends stay together. */
function aroundTheClock(ties, edges) {
  const bond = (a, b) =>
    edges.find((edge) => [edge.a, edge.b].every((end) => end === a || end === b))?.weight ?? 0;
  const [ordered, waiting] = [[ties[0]], ties.slice(1)];
  while (waiting.length) {
    const pulls = waiting.map(({ user }) =>
      Math.max(...ordered.slice(-3).map((each) => bond(each.user, user))),
    );
    ordered.push(...waiting.splice(pulls.indexOf(Math.max(...pulls)), 1));
  }
  return ordered;
}

function layOut(ties, edges, width) {
  const [reachX, reachY] = [Math.min(width / 2 - 46, 340), MIDDLE - 32];
  const ordered = aroundTheClock(ties, edges);
  // A strong tie gets a wider slice, because it sits where the circle is tighter.
  const slices = ordered.map(({ weight }) => 1 + 2 * weight);
  const total = slices.reduce((sum, slice) => sum + slice);
  let used = 0;
  const nodes = ordered.map((tie, at) => {
    const angle = (2 * Math.PI * ((used += slices[at]) - slices[at] / 2)) / total - 2;
    const distance = 1 - 0.42 * tie.weight;
    return { ...tie, x: reachX * distance * Math.cos(angle), y: reachY * distance * Math.sin(angle) };
  });
  for (let round = 0; round < ROUNDS; round++) {
    for (const node of nodes) {
      for (const other of [{ x: 0, y: 0 }, ...nodes]) {
        const [dx, dy] = [node.x - other.x, node.y - other.y];
        const push = other === node ? 0 : Math.max(0, ELBOW_PX / (Math.hypot(dx, dy) || 1) - 1) / 8;
        node.x = Math.max(-reachX, Math.min(reachX, node.x + dx * push));
        node.y = Math.max(-reachY, Math.min(reachY, node.y + dy * push));
      }
    }
  }
  return new Map(nodes.map((node) => [node.user, { ...node, x: node.x + width / 2, y: node.y + MIDDLE }]));
}

function edge(kind, from, to, { weight, text }) {
  const ends = { x1: from.x, y1: from.y, x2: to.x, y2: to.y };
  return svg(
    `a.edge.${kind}`,
    {
      href: pairAddress(from.user, to.user),
      tabindex: -1,
      ...tip(`${from.user} & ${to.user}`, text, "Click to see why"),
    },
    svg("line.grip", ends),
    svg("line", { ...ends, "stroke-width": 1 + 4 * weight, "stroke-opacity": 0.22 + 0.58 * weight }),
  );
}

const person = ({ user, x, y }, radius, solid = 1) => [
  svg("circle.backing", { cx: x, cy: y, r: radius + 2 }),
  svg("circle", { cx: x, cy: y, r: radius, "fill-opacity": solid }),
  svg("text.middle.haloed", { x, y: y < MIDDLE ? y - radius - 7 : y + radius + 15 }, shortened(user, 12)),
];

/** Ties are { user, weight, text } and edges { a, b, weight, text }, with weights from 0 to 1. */
export function networkChart(user, ties, edges) {
  return chart("Network of ties", HEIGHT, (width) => {
    const [nodes, centre] = [layOut(ties, edges, width), { user, x: width / 2, y: MIDDLE }];
    const inRankOrder = ties.map((tie) => nodes.get(tie.user));
    return [
      edges.map((each) => edge("meet", nodes.get(each.a), nodes.get(each.b), each)),
      inRankOrder.map((node) => edge("a", centre, node, node)),
      inRankOrder.map((node) =>
        svg(
          "a.node.a",
          { href: userAddress(node.user), "aria-label": node.user, ...tip(node.user, node.text) },
          person(node, 7 + 10 * node.weight, 0.3 + 0.7 * node.weight),
        ),
      ),
      svg("g.node.self", person(centre, 19)),
    ];
  });
}
