// Charts with one column a turn. They are laid out in percentages, so they fit any width unmeasured.

import { h, svg } from "./dom.js";
import { percent } from "./format.js";

/** @typedef {{ label: string, tip: string, href?: string }} Column */
/** @typedef {{ value: number, label: string }} Tick */
/** @typedef {{ x: (column: number) => string, y: (value: number) => number, count: number }} Scale */

const HEIGHT = 170;
const LABELS_ACROSS = 4;

/**
 * @param {string} name
 * @param {Column[]} columns
 * @param {Tick[]} ticks From the lowest to the highest.
 * @param {(scale: Scale) => SVGElement[]} draw
 */
export function chart(name, columns, ticks, draw) {
  const [low, high, count] = [ticks[0]?.value ?? 0, ticks.at(-1)?.value ?? 1, columns.length];
  /** @type {Scale} */
  const scale = {
    x: (column) => percent(column + 0.5, count),
    y: (value) => (HEIGHT * (high - value)) / (high - low),
    count,
  };
  const grid = ticks.flatMap(({ value, label }) => [
    svg(value ? "line.grid" : "line.zero", { x1: 0, x2: "100%", y1: scale.y(value), y2: scale.y(value) }),
    svg("text.y", { x: -8, y: scale.y(value) + 4 }, label),
  ]);
  const every = Math.ceil(count / LABELS_ACROSS);
  const across = columns.flatMap(({ label }, index) =>
    (count - 1 - index) % every
      ? []
      : [
          svg("line.zero", { x1: scale.x(index), x2: scale.x(index), y1: HEIGHT, y2: HEIGHT + 4 }),
          svg("text.x", { x: scale.x(index), y: HEIGHT + 18 }, label),
        ],
  );
  const targets = columns.map(({ tip, href }, index) =>
    h(href ? "a" : "span", {
      href,
      role: href ? null : "img",
      tabindex: index === count - 1 ? 0 : -1,
      "aria-label": tip,
      "data-tip": tip,
    }),
  );
  return h(
    "div.chart",
    { role: "group", "aria-label": name, "data-group": "" },
    h("div.columns", {}, targets),
    svg("svg", { height: HEIGHT, "aria-hidden": "true" }, grid, across, draw(scale)),
  );
}

/**
 * A failed turn's point is hollow.
 * @param {Scale} scale
 * @param {string} kind Its colour.
 * @param {{ column: number, value: number, failed?: boolean }[]} points
 */
export function lineThrough({ x, y }, kind, points) {
  const lines = points.slice(1).map((to, index) => {
    const from = points[index] ?? to;
    return svg("line", { x1: x(from.column), y1: y(from.value), x2: x(to.column), y2: y(to.value) });
  });
  const dots = points.map(({ column, value, failed }) =>
    svg(failed ? "circle.failed" : "circle", { cx: x(column), cy: y(value), r: failed ? 4 : 3 }),
  );
  return svg("g.series", { "data-kind": kind }, lines, dots);
}

/** @type {(scale: Scale, column: number, parts: { kind: string, ms: number }[]) => SVGElement} */
export function stackedBar({ y, count }, column, parts) {
  const width = Math.min(0.7, count * 0.05);
  let top = 0;
  const pieces = parts.map(({ kind, ms }) => {
    top += ms;
    const across = { x: percent(column + (1 - width) / 2, count), width: percent(width, count) };
    return svg("rect", { ...across, y: y(top), height: y(0) - y(ms), "data-kind": kind });
  });
  return svg("g", {}, pieces);
}
