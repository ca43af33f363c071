// The pieces that several views are made of.

import { h } from "./dom.js";
import { duration, percent } from "./format.js";

/** @import { Child } from "./dom.js" */

/** What time is spent on, in the order in which a step goes through it. @type {Record<string, string>} */
export const KINDS = {
  wait: "Waiting",
  prompt: "Time to first token",
  reasoning: "Reasoning",
  output: "Generation",
  tool: "Tools",
  runtime: "Runtime",
};

/** @type {Record<string, [string, string]>} */
const STATES = {
  completed: ["good", "✓"],
  done: ["good", "✓"],
  failed: ["bad", "✕"],
  running: ["live", "●"],
  waiting: ["plain", "…"],
};

/** A sign as well as a colour. @param {string} state */
export function stateMark(state) {
  const [tone, sign] = STATES[state] ?? ["plain", "–"];
  return h("span.mark", { "data-tone": tone, role: "img", "aria-label": state }, sign);
}

/** @type {(text: string, tone?: string) => HTMLElement} */
export const badge = (text, tone = "plain") => h("span.badge", { "data-tone": tone }, text);

/** @param {string} kind */
export const swatch = (kind) => h("i.swatch", { "data-kind": kind });

/** @type {(title: string, about: string, ...content: Child[]) => HTMLElement} */
export function card(title, about, ...content) {
  const head = h("header", {}, h("h2", {}, title), about && h("p", {}, about));
  return h("section.card", { "aria-label": title }, head, ...content);
}

/** @type {(title: string, ...advice: Child[]) => HTMLElement} */
export const empty = (title, ...advice) => h("div.empty", {}, h("strong", {}, title), h("p", {}, ...advice));

/** @param {string} text */
export const code = (text) => h("code", {}, text);

/** Those with no value are left out. @param {[string, Child][]} pairs */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return h(
    "dl.facts",
    {},
    known.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/**
 * @param {string[]} heads One that starts with `>` is of a column of numbers.
 * @param {Child[][]} rows
 */
export function table(heads, rows) {
  /** @type {(tag: string, cells: Child[]) => HTMLElement} */
  const row = (tag, cells) =>
    h(
      "tr",
      {},
      cells.map((cell, index) => h(heads[index]?.startsWith(">") ? `${tag}.number` : tag, {}, cell)),
    );
  const head = h(
    "thead",
    {},
    row(
      "th",
      heads.map((each) => each.replace(">", "")),
    ),
  );
  return h(
    "div.scrolls",
    {},
    h(
      "table",
      {},
      head,
      h(
        "tbody",
        {},
        rows.map((cells) => row("td", cells)),
      ),
    ),
  );
}

/** @param {Record<string, number>} shares */
export function inOrder(shares) {
  return Object.entries(KINDS)
    .map(([kind, name]) => ({ kind, name, ms: shares[kind] ?? 0 }))
    .filter((each) => each.ms > 0);
}

/** Lines for a tooltip. @param {Record<string, number>} shares */
export const shareLines = (shares) => inOrder(shares).map(({ name, ms }) => `${name}\t${duration(ms)}`);

/** @type {(parts: { kind: string, size: number, tip?: string }[], whole: number) => HTMLElement} */
export function stack(parts, whole) {
  const pieces = parts.map(({ kind, size, tip }) =>
    h("i", { "data-kind": kind, "data-tip": tip, "--width": percent(size, whole) }),
  );
  return h("span.stack", { "aria-hidden": "true" }, pieces);
}

/** @param {{ kind: string, name: string, value?: string }[]} entries */
export function legend(entries) {
  const items = entries.map(({ kind, name, value }) => h("li", {}, swatch(kind), name, value && h("b", {}, value)));
  return h("ul.legend", {}, items);
}
