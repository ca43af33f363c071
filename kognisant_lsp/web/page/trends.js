// The runtime's record of itself, turn by turn.

import { get } from "./api.js";
import { chart, lineThrough, stackedBar } from "./charts.js";
import { h } from "./dom.js";
import { duration, moment, number, signed, timeTicks } from "./format.js";
import { titleOf } from "./turns.js";
import { badge, card, empty, inOrder, KINDS, legend, shareLines, stack, table } from "./widgets.js";

/** @import { SelfModel, Summary, Tally } from "./types.js" */

const COLOURS = ["output", "reasoning", "tool", "wait", "prompt"];

/** @param {Summary[]} all */
export async function trendsView(all) {
  const record = /** @type {SelfModel} */ (await get("record"));
  const turns = all.filter((turn) => turn.status !== "running").reverse();
  if (!turns.length && !record.models.length) {
    return h("main", {}, empty("No record yet", "Valence, reliability and times are charted once a turn has ended."));
  }
  return h(
    "main.cards",
    {},
    turns.length > 0 && [valenceCard(turns, record), reliabilityCard(turns, record), durationCard(turns)],
    modelsCard(record),
    toolsCard(record),
  );
}

/** @type {(turn: Summary, lines: string[]) => import("./charts.js").Column} */
function columnOf(turn, lines) {
  const tip = [titleOf(turn), `${moment(turn.started)}\t${turn.status}`, ...lines].join("\n");
  return { label: moment(turn.started).replace(/^(\d+:\d+):\d+$/, "$1"), tip, href: `#/turns/${turn.key}` };
}

/** @type {(turns: Summary[], read: (turn: Summary) => number | null) => Parameters<typeof lineThrough>[2]} */
function pointsOf(turns, read) {
  return turns.flatMap((turn, column) => {
    const value = read(turn);
    return value === null ? [] : [{ column, value }];
  });
}

/** @type {(turns: Summary[], record: SelfModel) => HTMLElement} */
function valenceCard(turns, record) {
  const points = pointsOf(turns, (turn) => turn.valence).map((point) => ({
    ...point,
    failed: turns[point.column]?.status === "failed",
  }));
  const values = [0, ...points.map(({ value }) => Math.max(-100, Math.min(100, value)))];
  const [least, most] = [Math.min(...values), Math.max(...values, 1)];
  const step = [5, 10, 25].find((each) => each * 5 >= most - least) ?? 50;
  const first = Math.floor(least / step);
  const ticks = Array.from({ length: Math.ceil(most / step) - first + 1 }, (_, index) => (first + index) * step);
  return card(
    "Valence",
    `After each turn, from −100 to +100. It is now ${signed(record.valence)}.`,
    chart(
      "Valence after each turn",
      turns.map((turn) => columnOf(turn, turn.valence === null ? [] : [`Valence\t${signed(turn.valence)}`])),
      ticks.map((value) => ({ value, label: signed(value) })),
      (scale) => [lineThrough(scale, "prompt", points)],
    ),
    legend([
      { kind: "prompt", name: "Valence" },
      { kind: "hollow", name: "A failed turn" },
    ]),
  );
}

/** @type {(turns: Summary[], record: SelfModel) => HTMLElement} */
function reliabilityCard(turns, record) {
  const models = record.models
    .filter(({ name }) => turns.some((turn) => turn.model === name))
    .map((model, index) => ({ ...model, kind: COLOURS[index % COLOURS.length] ?? "" }));
  const columns = turns.map((turn) =>
    columnOf(turn, turn.reliability === null ? [] : [`${turn.model ?? ""}\t${turn.reliability.toFixed(2)}`]),
  );
  const now = ["Now", ...models.map(({ name, reliability }) => `${name}\t${reliability.toFixed(2)}`)].join("\n");
  return card(
    "Reliability",
    "Each model's, as each of its turns began, and now.",
    chart(
      "Reliability of each model",
      [...columns, { label: "now", tip: now }],
      [0, 0.25, 0.5, 0.75, 1].map((value) => ({ value, label: value.toFixed(2) })),
      (scale) =>
        models.map(({ name, kind, reliability }) =>
          lineThrough(scale, kind, [
            ...pointsOf(turns, (turn) => (turn.model === name ? turn.reliability : null)),
            { column: turns.length, value: reliability },
          ]),
        ),
    ),
    legend(models),
  );
}

/** @param {Summary[]} turns */
function durationCard(turns) {
  const kinds = Object.entries(KINDS).filter(([kind]) => turns.some((turn) => turn.shares[kind]));
  const made = card(
    "Duration",
    "Choose a bar to open its turn.",
    chart(
      "Duration of each turn",
      turns.map((turn) => columnOf(turn, [...shareLines(turn.shares), `In all\t${duration(turn.duration_ms)}`])),
      timeTicks(Math.max(...turns.map((turn) => turn.duration_ms))),
      (scale) => turns.map((turn, column) => stackedBar(scale, column, inOrder(turn.shares))),
    ),
    legend(kinds.map(([kind, name]) => ({ kind, name }))),
  );
  return h("div.wide", {}, made);
}

/** @param {Tally} tally */
function tallyCells({ reliability, successes, failures }) {
  const gauge = h("span.gauge", {}, stack([{ kind: "output", size: reliability }], 1), reliability.toFixed(2));
  return [gauge, number(successes), number(failures)];
}

/** @param {SelfModel} record */
function modelsCard({ models }) {
  const rows = models.map((model) => [
    [model.name, " ", model.is_resting && badge("resting", "warn")],
    ...tallyCells(model),
    model.successes ? duration(model.avg_response_time * 1000) : "–",
    `${number(model.hunks_accepted)} of ${number(model.hunks_accepted + model.hunks_rejected)}`,
  ]);
  const heads = ["Model", "Reliability", ">Worked", ">Failed", ">Mean", ">Hunks kept"];
  return card("Models", "In all projects.", rows.length ? table(heads, rows) : empty("None yet", "None has answered."));
}

/** @param {SelfModel} record */
function toolsCard({ tools }) {
  const rows = tools.map((tool) => [tool.name, ...tallyCells(tool)]);
  const heads = ["Tool", "Reliability", ">Worked", ">Failed"];
  return card(
    "Tools",
    "In all projects.",
    rows.length ? table(heads, rows) : empty("None yet", "None has been called."),
  );
}
