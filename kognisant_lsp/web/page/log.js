// The event log: the detail behind errors and retries.

import { get } from "./api.js";
import { h } from "./dom.js";
import { moment } from "./format.js";
import { card, empty } from "./widgets.js";

export async function logView() {
  const { entries } = /** @type {import("./types.js").Log} */ (await get("log"));
  const items = entries.toReversed().map(({ time, text, detail }) => {
    const body = detail ? h("details", {}, h("summary", {}, text), h("pre", {}, detail)) : h("p", {}, text);
    return h("li", { "data-key": `${time} ${text}` }, h("span.took", {}, moment(time)), body);
  });
  const nothing = empty("Nothing has gone wrong", "Errors and retries are listed here, with their detail.");
  const content = items.length ? h("ul.entries", {}, items) : nothing;
  return h("main.cards", {}, h("div.wide", {}, card("Event log", "Of this process, newest first.", content)));
}
