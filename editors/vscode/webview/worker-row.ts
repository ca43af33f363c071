import type { Event, WorkerEvent } from "../src/protocol";
import { element, icon, withAttributes } from "./dom";
import { withoutEmoji } from "./lines";

const ICONS = { waiting: "circle-large", running: "loading", done: "pass", failed: "error", skipped: "circle-slash" };

/** A worker's task and what it is doing now. It opens to `rows`, which hold all that it has done. */
export class WorkerRow {
  readonly rows = element("div", "work");
  private readonly mark = element("span", "mark");
  private readonly goal = element("span", "goal");
  private readonly detail = element("span", "detail");
  private readonly summary = element("summary", "", this.mark, this.goal, icon("chevron-right"), this.detail);
  readonly root = element("details", "", this.summary, this.rows);
  private latest: WorkerEvent | undefined;

  show(event: WorkerEvent): void {
    const { id, goal, state, detail } = (this.latest = event);
    this.root.className = `worker ${state}`;
    this.mark.replaceChildren(icon(ICONS[state]));
    // Approvals and other rows name a worker by its id.
    this.goal.replaceChildren(element("span", "id", id), " ", goal);
    this.detail.textContent = detail || state;
    withAttributes(this.summary, { "aria-label": `Worker ${id}, ${state}: ${goal}. ${detail}` });
  }

  follow(event: Event): void {
    if (this.latest?.state !== "running") return;
    if (event.type === "reasoning") this.detail.textContent = "Thinking…";
    else if (event.type === "text") this.detail.textContent = "Writing…";
    else if (event.type === "tool") this.detail.textContent = withoutEmoji(event.title);
    else if (event.type === "progress") this.detail.textContent = event.line;
  }

  /** The server settles every row itself, unless it has died. */
  stop(): void {
    const state = this.latest?.state;
    if (this.latest && (state === "running" || state === "waiting"))
      this.show({ ...this.latest, state: "skipped", detail: "stopped" });
  }
}
