import { newestOutput } from "../src/chat/entries";
import type { ToolEvent } from "../src/protocol";
import { button, element, icon, withAttributes } from "./dom";
import { host } from "./host";
import { withoutEmoji } from "./lines";

const ICONS = {
  writing: "edit",
  running: "loading",
  done: "check",
  failed: "error",
  stopped: "circle-slash",
  stored: "tools",
};

type Tool = Pick<ToolEvent, "title" | "detail" | "uri" | "line"> & { state: keyof typeof ICONS; diff?: string | null };

/** One tool call. An edit shows its diff. A command's box opens to its output: by itself while it runs or if it failed. */
export class ToolBox {
  readonly root = element("div", "");
  private readonly summary = element("summary", "");
  private readonly output = element("pre", "");
  private readonly command = element(
    "details",
    "command",
    this.summary,
    withAttributes(element("div", "output", this.output), { tabindex: "0", role: "group", "aria-label": "Output" }),
  );
  private isInUse = false;
  private latest: Tool | undefined;

  constructor() {
    for (const type of ["pointerdown", "focusin"]) this.command.addEventListener(type, () => (this.isInUse = true));
  }

  show(tool: Tool, output: string | null): void {
    this.latest = tool;
    if (output) this.output.textContent = newestOutput(this.output.textContent + output);
    if (!this.output.textContent) {
      this.root.replaceChildren(toolCard(tool), ...(tool.diff ? [diffOf(tool.diff)] : []));
      return;
    }
    // The summary stays the same element, so that it keeps the keyboard's focus.
    fill(this.summary, tool).append(icon("chevron-right"));
    if (!this.isInUse)
      this.command.open = tool.state === "running" || (tool.state === "failed" && tool.detail !== "stopped");
    if (!this.command.parentNode) this.root.replaceChildren(this.command);
  }

  stop(): void {
    if (this.latest?.state === "running") this.show({ ...this.latest, state: "stopped" }, null);
  }
}

/** A file's name is kept only where there are several. */
function diffOf(patch: string): HTMLElement {
  const names = new Set(patch.match(/^diff --git .*/gm));
  const header = /^diff --git .*\n(?:(?!@@|diff --git ).*\n)*(?:@@.*\n)?/gm;
  const text = patch.replace(header, (lines) => (names.size > 1 ? `@@ ${/ b\/(.*)/.exec(lines)?.[1] ?? ""}\n` : ""));
  const kindOf = (row: string) => ({ "+": "added", "-": "removed", "@": "place" })[row.charAt(0)] ?? "";
  const rows = text
    .trimEnd()
    .split("\n")
    .map((row) => element("div", kindOf(row), row.replace(/^@@ (?:-.* @@)?/, "⋯ ")));
  return withAttributes(element("div", "diff", element("pre", "", ...rows)), {
    tabindex: "0",
    role: "group",
    "aria-label": "Diff",
  });
}

export function toolCard(tool: Tool): HTMLElement {
  const { uri, line } = tool;
  const card = uri
    ? button("", () => host.postMessage({ type: "openFile", uri, line }))
    : withAttributes(element("div", ""), { role: "group" });
  return fill(card, tool);
}

function fill(card: HTMLElement, { state, title: fullTitle, detail }: Tool): HTMLElement {
  const title = withoutEmoji(fullTitle);
  card.replaceChildren(
    icon(ICONS[state]),
    element("span", "title", title),
    element("span", "detail", detail.replaceAll(" | ", " · ")),
  );
  return withAttributes(card, {
    class: `tool ${state}`,
    "aria-label": `${title}, ${state}. ${detail}`,
    title: `${title}\n${detail}`,
  });
}
