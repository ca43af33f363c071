import type { Ending } from "../src/ending";
import type { Event, WorkerEvent } from "../src/protocol";
import { button, element, icon } from "./dom";
import { host } from "./host";
import { copyButton, noticeLine, notSentMessage, statusLine } from "./lines";
import { StreamedMarkdown } from "./streamed-markdown";
import { Thought } from "./thought";
import { TodoList } from "./todo-list";
import { ToolBox } from "./tool-box";
import { WorkerRow } from "./worker-row";

/** The list and the question say all that their boxes would, unless the call fails. */
const TOOLS_WITHOUT_A_BOX = ["todo", "ask_user"];

/** Shows a turn's events, or a worker's. A turn's rows join the transcript's end, where a message sent meanwhile may stand too. */
export class TurnView {
  private answer: StreamedMarkdown | undefined;
  private hasAnswered = false;
  private isAsking = false;
  private thought: Thought | undefined;
  private todos: TodoList | undefined;
  private progress: HTMLElement | undefined;
  private readonly statusLines: HTMLElement[] = [];
  private readonly tools = new Map<string, ToolBox>();
  private readonly workers = new Map<string, { row: WorkerRow; view: TurnView }>();

  constructor(private readonly rows: HTMLElement) {}

  show(event: Event): void {
    if (!event.workerId || event.type === "worker") {
      this.showOwn(event);
      return;
    }
    const worker = this.workers.get(event.workerId);
    worker?.row.follow(event);
    worker?.view.showOwn(event);
  }

  end(result: Ending): void {
    // A slash command's output comes only with its result.
    if (!this.hasAnswered && result.text) this.write(result.text);
    this.settle();
    this.foldStatusLines(result.text);
    if (result.error) this.rows.append(noticeLine("error", result.error));
    if (result.status === "cancelled") this.rows.append(noticeLine("info", "Stopped."));
    this.rows.append(...result.notSent.map(notSentMessage));
    // A mistyped command began no turn, so it has none to go on with.
    if (result.status !== "completed" && (this.statusLines.length || !result.command)) {
      const retry = () => host.postMessage({ type: "send", text: "/retry", withFocus: false });
      this.rows.append(button("secondary retry", retry, "Retry"));
    }
  }

  /** The last line stays as one quiet row, which opens to the others. */
  private foldStatusLines(answer: string): void {
    const last = this.statusLines.at(-1);
    if (!last) return;
    const fold = element("details", "", element("summary", "", last), ...this.statusLines.slice(0, -1));
    this.rows.append(element("div", "turn-end", fold, answer && copyButton(answer)));
  }

  private showOwn(event: Event): void {
    this.progress?.remove();
    switch (event.type) {
      case "phase":
        if (event.line) this.statusLines.push(this.rows.appendChild(statusLine(event, event.line)));
        break;
      case "reasoning":
        this.currentThought().add(event);
        break;
      case "thought":
        this.currentThought().end(event);
        this.thought = undefined;
        break;
      case "text":
        this.write(event.delta);
        break;
      case "retract":
        this.answer?.root.remove();
        this.answer = undefined;
        break;
      case "step":
        this.answer?.finish();
        this.answer = undefined;
        this.isAsking = false;
        this.tools.clear();
        break;
      case "tool": {
        if (TOOLS_WITHOUT_A_BOX.includes(event.name) && event.state !== "failed" && !this.tools.has(event.callId))
          break;
        const box = this.tools.get(event.callId) ?? new ToolBox();
        if (!box.root.parentNode) this.rows.append(box.root);
        this.tools.set(event.callId, box);
        box.show(event, event.output);
        break;
      }
      case "worker":
        this.showWorker(event);
        break;
      case "todos":
        if (!this.todos) this.rows.append((this.todos = new TodoList()).root);
        this.todos.show(event.todos);
        break;
      case "question":
        this.answer?.finish();
        this.answer = undefined;
        this.isAsking = true;
        break;
      case "progress":
        if (this.isAsking) break; // The question's card says it.
        this.progress = this.rows.appendChild(
          element("div", "status progress", icon("loading"), element("span", "", event.line)),
        );
        break;
      case "notice":
        this.rows.append(noticeLine(event.level, event.text));
        break;
    }
  }

  private showWorker(event: WorkerEvent): void {
    const row = this.workers.get(event.id)?.row ?? new WorkerRow();
    if (!this.workers.has(event.id)) {
      this.workers.set(event.id, { row, view: new TurnView(row.rows) });
      this.rows.append(row.root);
    }
    row.show(event);
    if (event.state !== "running") this.workers.get(event.id)?.view.settle();
  }

  private settle(): void {
    this.answer?.finish();
    this.thought?.end();
    this.todos?.stop();
    this.answer = this.thought = undefined;
    this.progress?.remove();
    for (const box of this.tools.values()) box.stop();
    for (const { row, view } of this.workers.values()) {
      row.stop();
      view.settle();
    }
  }

  private write(delta: string): void {
    if (!this.answer) this.rows.append((this.answer = new StreamedMarkdown()).root);
    this.answer.add(delta);
    this.hasAnswered = true;
  }

  private currentThought(): Thought {
    if (!this.thought) this.rows.append((this.thought = new Thought()).root);
    return this.thought;
  }
}
