// A turn's phases, steps and tools on one axis of time, with a lane for each worker.

import { h } from "./dom.js";
import { duration, percent, timeTicks } from "./format.js";
import { badge, KINDS, stateMark } from "./widgets.js";

/** @import { Row, Segment, Turn } from "./types.js" */

/** @param {Segment[]} segments */
export function totalsOf(segments) {
  /** @type {Record<string, number>} */
  const totals = {};
  for (const { kind, start, end } of segments) totals[kind] = (totals[kind] ?? 0) + end - start;
  return totals;
}

/**
 * @param {Turn} turn
 * @param {number | undefined} chosen The number of the step that is shown.
 */
export function waterfall(turn, chosen) {
  const ticks = timeTicks(turn.duration_ms);
  const span = ticks.at(-1)?.value ?? 1;

  /** @param {Row} row */
  function line(row) {
    const isChosen = row.step === chosen;
    const bars = row.segments.map(({ kind, start, end }) =>
      h("i", { "data-kind": kind, "--left": percent(start, span), "--width": percent(end - start, span) }),
    );
    const tip = tipOf(row);
    return h(
      row.step ? "a.row" : "div.row",
      {
        href: row.step && `#/turns/${turn.key}/${row.step}`,
        role: row.step ? null : "img",
        tabindex: isChosen || (!chosen && row === turn.phases[0]) ? 0 : -1,
        "aria-current": isChosen && "step",
        "aria-label": tip,
        "data-row": row.kind,
        "data-state": row.state,
        "data-tip": tip,
      },
      h(
        "span.label",
        {},
        (row.state !== "done" || row.kind === "worker") && stateMark(row.state),
        h("bdi", {}, row.label),
        row.flags.map((flag) => badge(flag, "warn")),
        h("bdi.caption", {}, row.caption),
      ),
      h("span.track", {}, bars),
      h("span.took", {}, duration(row.end - row.start)),
    );
  }

  // A lane stays together, and takes its place among the turn's own rows by its start.
  const blocks = turn.lanes
    .flatMap(({ head, rows }) =>
      head
        ? [{ start: head.start, element: h("div.lane", { role: "group" }, line(head), rows.map(line)) }]
        : rows.map((row) => ({ start: row.start, element: line(row) })),
    )
    .sort((first, second) => first.start - second.start);
  const phases = turn.phases.map((phase) => {
    const within = blocks.filter(({ start }) => phaseAt(turn, start) === phase);
    return h(
      "div.phase",
      {},
      line(phase),
      within.map(({ element }) => element),
    );
  });
  const labels = ticks.map(({ value, label }) => h("span", { "--left": percent(value, span) }, label));
  return h(
    "div.waterfall",
    { role: "group", "aria-label": "Waterfall", "data-group": "", "--cell": percent(1, ticks.length - 1) },
    h("div.row.axis", { "aria-hidden": "true" }, h("span"), h("span.ticks", {}, labels), h("span")),
    phases,
  );
}

/** Nothing runs within the two phases that follow `execute`. @type {(turn: Turn, ms: number) => Row | undefined} */
const phaseAt = (turn, ms) => turn.phases.slice(0, 3).findLast((phase) => phase.start <= ms);

/** @param {Row} row */
function tipOf(row) {
  const parts = row.kind === "step" ? Object.entries(totalsOf(row.segments)) : [];
  const reasons = row.segments.filter(({ kind }) => kind !== "phase").map((segment) => segment.line);
  return [
    `${row.label}\t${duration(row.end - row.start)}`,
    `Began at\t${duration(row.start)}`,
    ...parts.filter(([, ms]) => ms > 0).map(([kind, ms]) => `${KINDS[kind] ?? kind}\t${duration(ms)}`),
    ...new Set([...reasons, row.detail, row.flags.join(", "), row.state === "done" ? "" : row.state]),
  ]
    .filter(Boolean)
    .join("\n");
}
