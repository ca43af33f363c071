// One step: the request as the model saw it, what was new in it, and the reply.

import { h } from "./dom.js";
import { counted, duration, number, tokensUsed } from "./format.js";
import { totalsOf } from "./waterfall.js";
import { badge, facts, inOrder, legend, stack, table } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Message, Said, Step, Turn } from "./types.js" */

const PARTS = { system: "System", tools: "Tool list", user: "User", assistant: "Assistant", result: "Tool results" };

/** @type {(turn: Turn, step: Step) => HTMLElement} */
export function stepCard(turn, step) {
  /** @type {(to: number, name: string, sign: string) => HTMLElement} */
  const link = (to, name, sign) => {
    const exists = to >= 1 && to <= turn.steps;
    const href = `#/turns/${turn.key}/${exists ? to : step.number}`;
    return h("a.button", { href, "aria-label": name, "aria-disabled": !exists }, sign);
  };
  const whose = step.worker_id === null ? "" : `, by worker ${step.worker_id}`;
  return h(
    "section.card.step",
    { "aria-label": "What the model saw" },
    h(
      "header",
      {},
      h("h2", {}, "What the model saw"),
      h("p", {}, `Step ${step.number} of ${turn.steps}${whose}`),
      h("nav", {}, link(step.number - 1, "Previous step", "←"), link(step.number + 1, "Next step", "→")),
    ),
    h(
      "div",
      { "data-key": `${turn.key}/${step.number}` },
      stepFacts(step),
      windowUse(step),
      prefixNote(step),
      step.curated && curationNote(step),
      h("h3", {}, "Request"),
      h("div.messages", {}, requestRows(step)),
      replyPart(step),
    ),
  );
}

/** @param {Step} step */
function stepFacts(step) {
  const totals = totalsOf(step.segments);
  const writing = (totals.reasoning ?? 0) + (totals.output ?? 0);
  const about = step.is_estimate ? "~" : "";
  const { output_tokens: output } = step;
  return facts([
    ["Model", step.model],
    ...inOrder(totals).map(({ name, ms }) => /** @type {[string, Child]} */ ([name, duration(ms)])),
    ["Tokens", tokensUsed(step)],
    ["Speed", output && writing >= 100 && `${about}${((1000 * output) / writing).toFixed(1)} tok/s`],
    ["Reply limit", number(step.max_tokens)],
    ["Temperature", step.temperature?.toString()],
    ["Tool protocol", step.tool_protocol !== "native" && step.tool_protocol],
  ]);
}

/** @param {Message[]} messages */
const tokensIn = (messages) => messages.reduce((sum, message) => sum + message.tokens, 0);

/** @param {Said} message */
const partOf = (message) => (message.role === "tool" ? "result" : message.role);

/** @param {Step} step */
function windowUse(step) {
  const used = tokensIn(step.messages) + step.tool_tokens;
  const parts = Object.entries(PARTS)
    .map(([kind, name]) => {
      const size =
        kind === "tools" ? step.tool_tokens : tokensIn(step.messages.filter((each) => partOf(each) === kind));
      return { kind, name, size, value: number(size), tip: `${name}\t~${counted(size, "token")}` };
    })
    .filter(({ size }) => size > 0);
  const total = `~${counted(used, "token")}${step.window ? ` in a window of ${number(step.window)}` : ""}`;
  return h(
    "div.meter",
    {},
    stack(parts, Math.max(used, step.window ?? 0)),
    h("div", {}, legend(parts), h("p", {}, total)),
  );
}

/** @type {(tone: string, title: string, ...rest: Child[]) => HTMLElement} */
const note = (tone, title, ...rest) => h("div.note", { "data-tone": tone }, h("strong", {}, title), " ", ...rest);

/** @param {Step} step */
function prefixNote({ prefix, messages, tool_tokens }) {
  if (prefix.state === "first") return note("plain", "No earlier request.", "There is no prefix to compare it with.");
  const fresh = `~${counted(tokensIn(messages.slice(prefix.shared)) + (prefix.shared ? 0 : tool_tokens), "token")}`;
  if (prefix.state === "extended") {
    return note("good", "The prefix held.", `It extends ${prefix.against} by ${fresh}; a server can reuse the rest.`);
  }
  const place = prefix.state === "message" ? `message ${prefix.shared + 1}` : `the ${prefix.state}`;
  /** @type {(name: string, tag: string, text: string) => HTMLElement} */
  const side = (name, tag, text) =>
    h("div", {}, h("span", {}, name), h("pre", {}, prefix.same, h(tag, {}, text || "(nothing)")));
  return note(
    "warn",
    `The prefix broke at ${place}.`,
    `There it parts from ${prefix.against}, so the server has up to ${fresh} to read afresh.`,
    h("div.difference", {}, side("Was", "del", prefix.was), side("Now", "ins", prefix.now)),
  );
}

/** @param {Step} step */
function curationNote({ removed }) {
  if (!removed.length) return note("warn", "The conversation was curated.", "This trace does not say what went.");
  const saved = removed.reduce((sum, each) => sum + each.tokens_before - each.tokens_after, 0);
  const rows = removed.map((each, index) => [
    badge(each.fate),
    each.role,
    h(
      "span.excerpt",
      { tabindex: index ? -1 : 0, "data-tip": `It began\n${each.excerpt || each.about}` },
      each.about || each.excerpt,
    ),
    number(each.tokens_before),
    number(each.tokens_after),
  ]);
  return note(
    "warn",
    `Curation removed ~${counted(saved, "token")}`,
    `from ${counted(removed.length, "message")}, to fit the window.`,
    h("div", { "data-group": "" }, table(["Fate", "Role", "Message", ">Was", ">Now"], rows)),
  );
}

/** @param {Said} message */
function textOf({ content, calls }) {
  const written = calls.map((call) => `${call.name} ${JSON.stringify(call.arguments, null, 2)}`);
  return [content, ...written].filter(Boolean).join("\n\n");
}

/** @param {{ place?: number, kind: string, name: string, text: string, tokens?: number, open?: boolean }} row */
function fold({ place, kind, name, text, tokens, open = false }) {
  return h(
    "details",
    { open, "data-key": `${name} ${place ?? ""}` },
    h(
      "summary",
      {},
      h("span.place", {}, place),
      h("span.role", {}, h("i.swatch", { "data-kind": kind }), name),
      h("bdi.excerpt", {}, text.slice(0, 300)),
      h("span.took", {}, tokens !== undefined && `~${number(tokens)}`),
    ),
    h("pre", {}, text),
  );
}

/** @param {Step} step */
function requestRows({ messages, tools, tool_tokens, prefix, answer_schema }) {
  const rows = messages.flatMap((message, index) => {
    const name = message.answers ? `${message.role}: ${message.answers}` : message.role;
    const open = index === messages.length - 1;
    const row = fold({
      place: index + 1,
      kind: partOf(message),
      name,
      text: textOf(message),
      tokens: message.tokens,
      open,
    });
    if (index !== prefix.shared || prefix.state === "first") return [row];
    const held = prefix.state === "extended";
    return [h("p.divide", { "data-tone": held ? "good" : "warn" }, held ? "New from here" : "Changed from here"), row];
  });
  const listed = tools.map((tool) => `${tool.name}: ${tool.description}\n${JSON.stringify(tool.parameters)}`);
  const name = counted(tools.length, "tool");
  return [
    tools.length > 0 && fold({ kind: "tools", name, text: listed.join("\n\n"), tokens: tool_tokens }),
    answer_schema && fold({ kind: "tools", name: "answer schema", text: JSON.stringify(answer_schema, null, 2) }),
    ...rows,
  ];
}

/** @param {Step} step */
function replyPart({ reply, reasoning, error, cut_off, is_running }) {
  if (!reply && !error && !is_running) return null;
  return [
    h("h3", {}, "Reply"),
    is_running && h("p.faint", {}, "The model has not finished."),
    error && note("bad", "There was none.", error),
    cut_off && note("warn", "It was cut off.", "It hit the token limit, or only repeated itself."),
    reply &&
      h(
        "div.messages",
        {},
        reasoning && fold({ kind: "reasoning", name: "reasoning", text: reasoning }),
        fold({ kind: "assistant", name: "assistant", text: textOf(reply) || "(empty)", open: true }),
      ),
  ];
}
