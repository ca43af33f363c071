// The tick cycle: its metrics, the pipelines' health, reflexes, decisions and events.

import { get } from "./api.js";
import { h } from "./dom.js";
import { duration, moment, number } from "./format.js";
import { badge, card, code, empty, facts, table } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Automation, Health, Pipeline } from "./types.js" */

const COUNTERS = {
  tick_count: "Ticks",
  pipelines_executed: "Runs",
  reflexes_fired: "Reflexes fired",
  events_emitted: "Events",
  decisions_made: "Decisions",
  errors: "Errors",
  quarantined: "Quarantined",
  entries_consolidated: "Consolidated",
  entries_pruned: "Pruned",
};
const MOST_DATA_CHARACTERS = 300;

export async function pipelinesView() {
  const state = /** @type {Automation} */ (await get("automation"));
  return h(
    "main.cards",
    {},
    h("div.wide", {}, tickCard(state)),
    h("div.wide", {}, healthCard(state)),
    reflexesCard(state),
    decisionsCard(state),
    h("div.wide", {}, eventsCard(state)),
  );
}

/** @param {Automation} state */
function tickCard({ metrics, why_idle }) {
  const counters = Object.entries(COUNTERS).map(
    ([key, name]) => /** @type {[string, Child]} */ ([name, number(Number(metrics[key]))]),
  );
  const last = metrics.last_tick ? `, last at ${moment(String(metrics.last_tick))}` : "";
  return card(
    "The tick",
    `${metrics.active ? "Ticking" : "Not ticking"}${last}. Up for ${duration(Number(metrics.uptime_seconds) * 1000)}.`,
    h("div.tiles", {}, facts(counters)),
    why_idle && h("p.note", { "data-tone": "warn" }, why_idle),
  );
}

/** @type {(pipeline: Pipeline, health: Health | undefined) => HTMLElement} */
function conditionOf(pipeline, health) {
  if (pipeline.error) return badge("does not run", "bad");
  if (health?.quarantined) return badge("quarantined", "bad");
  if (health?.running) return badge("running", "live");
  if (health?.consecutive_failures) return badge(`failed ${health.consecutive_failures} in a row`, "warn");
  return health?.runs ? badge("healthy", "good") : badge("not run yet");
}

/** @type {(heads: string[], rows: Child[][], title: string, ...advice: Child[]) => HTMLElement} */
const tableOr = (heads, rows, title, ...advice) => (rows.length ? table(heads, rows) : empty(title, ...advice));

/** @param {Automation} state */
function healthCard({ pipelines, health }) {
  const rows = pipelines.map((pipeline) => {
    const own = health.find(({ name }) => name === pipeline.name);
    return [
      h("b", {}, pipeline.name),
      conditionOf(pipeline, own),
      h("span.faint", {}, `${pipeline.file}:${pipeline.line}`),
      number(own?.runs ?? 0),
      number(own?.failures ?? 0),
      moment(own?.last_run ?? null),
      typeof own?.last_seconds === "number" ? duration(own.last_seconds * 1000) : "–",
      h("span.prose", {}, pipeline.error ?? own?.last_error),
    ];
  });
  const heads = ["Pipeline", "Health", "File", ">Runs", ">Failed", ">Last run", ">Took", "Last error"];
  const advice = ["Write one in ", code(".kognisant/pipelines"), ", or start from ", code("/jobs add"), "."];
  return card("Pipelines", "", tableOr(heads, rows, "No pipelines", advice));
}

/** @param {Automation} state */
function reflexesCard({ reflexes }) {
  const rows = reflexes.map((reflex) => [
    reflex.pipeline_name,
    code(`${reflex.trigger_type} ${reflex.trigger_value}`),
    reflex.interval_seconds === null ? "–" : duration(reflex.interval_seconds * 1000),
    number(reflex.fire_count),
    moment(reflex.last_fired),
  ]);
  const heads = ["Pipeline", "Trigger", ">Interval", ">Fired", ">Last"];
  const advice = ["A pipeline becomes one with ", code("@every"), " or ", code("@on"), "."];
  return card("Reflexes", "", tableOr(heads, rows, "No reflexes", advice));
}

/** @param {Automation} state */
function decisionsCard({ decisions }) {
  const rows = decisions
    .toReversed()
    .map(({ time, kind, subject, reason }) => [
      moment(time),
      badge(kind, kind === "quarantine" ? "bad" : "plain"),
      subject,
      h("span.prose", {}, reason),
    ]);
  const advice = "The tick's rules have found nothing to do.";
  return card("Decisions", "", tableOr(["Time", "Decision", "About", "Why"], rows, "No decisions", advice));
}

/** @param {Automation} state */
function eventsCard({ events }) {
  const rows = events.toReversed().map(({ time, event, source, data }) => {
    const text = data === null ? "" : JSON.stringify(data);
    const shown = text.length > MOST_DATA_CHARACTERS ? `${text.slice(0, MOST_DATA_CHARACTERS)}…` : text;
    return [moment(time), h("b", {}, event), source, h("samp.prose", {}, shown)];
  });
  const advice = "Saves, turns and pipelines cause them.";
  return card("Events", "Newest first.", tableOr(["Time", "Event", "From", "Data"], rows, "No events", advice));
}
