// The list of turns, and the chosen one.

import { get, Refused } from "./api.js";
import { h } from "./dom.js";
import { counted, duration, moment, signed, tokensUsed } from "./format.js";
import { stepCard } from "./step.js";
import { waterfall } from "./waterfall.js";
import { badge, card, code, empty, facts, inOrder, legend, stack, stateMark } from "./widgets.js";

/** @import { Step, Summary, Turn } from "./types.js" */

/** @type {Record<string, string>} */
const CAUSES = {
  wait: "waiting: for a queue, a retry or a download",
  prompt: "waiting for the first token, while the model read the request",
  reasoning: "the model's reasoning",
  output: "generating replies",
  tool: "tools and commands, with any wait for your approval or answer",
  runtime: "the runtime's own work, such as reaching the model",
};

/** What an ended turn showed last. It will not change, so it is not asked for again. @type {Map<string, unknown>} */
let settled = new Map();

/**
 * With no turn in the address it follows the newest, and with no step the last.
 * @param {Summary[]} turns
 * @param {string[]} address
 */
export async function turnsView(turns, [wantedKey, wantedStep]) {
  const key = wantedKey ?? turns[0]?.key;
  if (!key) {
    const advice = ["Ask for something in your editor, or with ", code("kognisant-lsp run"), ", and it shows here."];
    return h("main", {}, empty("No turns yet", advice));
  }
  const detail = await chosenTurn(
    turns.find((turn) => turn.key === key),
    Number(wantedStep),
  );
  return h(
    "main.turns",
    { "data-shows": wantedKey ? "turn" : "list" },
    turnList(turns, key),
    h("article", { "data-key": key }, h("a.back", { href: "#/turns" }, "← All turns"), detail),
  );
}

/** @type {(summary: Summary | undefined, wantedStep: number) => Promise<HTMLElement[]>} */
async function chosenTurn(summary, wantedStep) {
  const gone = [empty("This turn is gone", "Only a project's last 50 turns are kept.")];
  if (!summary) return gone;
  const earlier = settled;
  settled = new Map();
  /** @param {string} path */
  const load = async (path) => {
    const found = earlier.get(path) ?? (await get(path));
    if (summary.status !== "running") settled.set(path, found);
    return found;
  };
  try {
    const turn = /** @type {Turn} */ (await load(`turns/${summary.key}`));
    const chosen = Number.isInteger(wantedStep) && wantedStep >= 1 ? Math.min(wantedStep, turn.steps) : turn.steps;
    const step = chosen ? /** @type {Step} */ (await load(`turns/${turn.key}/steps/${chosen}`)) : undefined;
    const none = turn.status === "running" ? "No request has been sent yet." : "This turn sent no request.";
    return [
      heading(turn),
      ...(turn.todos.length ? [todoCard(turn)] : []),
      timeCard(turn, step?.number),
      step ? stepCard(turn, step) : card("What the model saw", "", empty("Nothing", none)),
      ...(turn.notices.length ? [noticeCard(turn)] : []),
    ];
  } catch (error) {
    if (error instanceof Refused && error.status === 404) return gone;
    throw error;
  }
}

/** @param {Summary} turn */
export const titleOf = (turn) => turn.title || "(It ended before any request)";

/** @type {(turns: Summary[], key: string) => HTMLElement} */
function turnList(turns, key) {
  const longest = Math.max(...turns.map((turn) => turn.duration_ms));
  const stop = turns.find((turn) => turn.key === key) ?? turns[0];
  const items = turns.map((turn) =>
    h(
      "a",
      {
        href: `#/turns/${turn.key}`,
        tabindex: turn === stop ? 0 : -1,
        "aria-current": turn.key === key,
        "data-key": turn.key,
      },
      stateMark(turn.status),
      h("bdi.title", {}, titleOf(turn)),
      h(
        "span.when",
        {},
        `${moment(turn.started)} · ${counted(turn.steps, "step")}`,
        turn.is_background && " · pipeline",
      ),
      h("span.took", {}, duration(turn.duration_ms)),
      stack(
        inOrder(turn.shares).map(({ kind, ms }) => ({ kind, size: ms })),
        longest,
      ),
    ),
  );
  return h("nav.list", { "aria-label": "Turns", "data-group": "" }, items);
}

/** @param {Turn} turn */
function heading(turn) {
  const tone = { completed: "good", failed: "bad", running: "live" }[turn.status];
  return h(
    "header",
    {},
    h("h1", {}, h("bdi", {}, titleOf(turn))),
    facts([
      ["Status", badge(turn.status, tone)],
      ["Began", moment(turn.started)],
      ["Took", duration(turn.duration_ms)],
      ["Model", turn.model],
      ["Class", turn.classification?.toLowerCase()],
      ["Tokens", tokensUsed(turn)],
      ["Cost", turn.cost],
      ["Valence", turn.valence !== null && signed(turn.valence)],
      ["Session", turn.session_id],
    ]),
    turn.error && h("p.note", { "data-tone": "bad" }, turn.error),
  );
}

/** @type {(turn: Turn, chosen: number | undefined) => HTMLElement} */
function timeCard(turn, chosen) {
  const parts = inOrder(turn.shares).map(({ kind, name, ms }) => {
    const share = `${Math.round((100 * ms) / turn.duration_ms)}%`;
    return { kind, name, share, size: ms, value: duration(ms), tip: `${name}\t${duration(ms)}\nOf the turn\t${share}` };
  });
  const [most] = parts.toSorted((first, second) => second.size - first.size);
  return card(
    "Where the time went",
    most ? `${most.share} went on ${CAUSES[most.kind] ?? most.name}.` : "",
    h("div.meter", {}, stack(parts, turn.duration_ms), legend(parts)),
    waterfall(turn, chosen),
  );
}

/** @param {Turn} turn */
function todoCard({ todos }) {
  const items = todos.map(({ text, state }) =>
    h("li", {}, badge(state, { done: "good", doing: "live" }[state]), h("p", {}, text)),
  );
  return card("To-do list", "", h("ul.entries", {}, items));
}

/** @param {Turn} turn */
function noticeCard({ notices }) {
  const items = notices.map(({ ms, level, text }) =>
    h(
      "li",
      {},
      h("span.took", {}, duration(ms)),
      badge(level, { warning: "warn", error: "bad" }[level]),
      h("p", {}, text),
    ),
  );
  return card("Notices", "", h("ul.entries", {}, items));
}
