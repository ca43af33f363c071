import * as vscode from "vscode";
import { evidenceOf } from "../checks";
import type { Ending } from "../ending";
import { fenced, hunkAsDiff } from "../markdown";
import type { Event, Proposal, ProposedHunk, Todo, WorkerEvent } from "../protocol";

const TODO_MARKS = { pending: "○", doing: "▸", done: "✓" };

/** One message in an inline chat, and what has come back so far. */
export class Exchange {
  isRunning = true;
  /** It failed or was cancelled. */
  hasStopped = false;
  activity = "Working…";
  /** The server's notices, and its error. */
  readonly notes: string[] = [];
  private earlierSteps = "";
  private text = "";
  private isRewrite = false;
  private todos: Todo[] = [];
  private readonly workers = new Map<string, WorkerEvent["state"]>();

  constructor(readonly message: string) {}

  take(event: Event): void {
    if (event.workerId && event.type !== "worker") return;
    switch (event.type) {
      case "phase":
        this.isRewrite ||= event.rewrite === true;
        break;
      case "text":
        this.text += event.delta;
        this.activity = "Writing…";
        break;
      case "retract":
        this.text = "";
        break;
      case "step":
        if (this.text && !this.isRewrite) this.earlierSteps += `${this.text}\n\n`;
        this.text = "";
        break;
      case "reasoning":
        this.activity = "Thinking…";
        break;
      case "tool":
        this.activity =
          (event.state === "writing" || event.output) && event.detail
            ? `${event.title} · ${event.detail}`
            : event.title;
        this.isRewrite = false;
        break;
      case "worker": {
        this.workers.set(event.id, event.state);
        const done = [...this.workers.values()].filter((state) => state === "done").length;
        this.activity = `${done} of ${this.workers.size} tasks done`;
        break;
      }
      case "todos":
        this.todos = event.todos;
        break;
      case "progress":
        this.activity = event.line;
        break;
      case "notice":
        // Information that comes before the answer is a greeting, which has no room here.
        if (event.level !== "info" || this.text) this.notes.push(event.text);
        break;
    }
  }

  end(result: Ending): void {
    this.isRunning = false;
    this.hasStopped = result.status !== "completed";
    this.activity = result.status === "cancelled" ? "Stopped" : result.status === "failed" ? "Failed" : "";
    this.activity ||= result.costLine?.replaceAll(" | ", " · ") ?? "";
    // The diff says all that a rewrite's reply does.
    if (this.isRewrite && result.proposal) this.text = "";
    else this.text ||= result.text;
    if (result.error) this.notes.push(result.error);
  }

  markdown(language: string): string {
    const isBareCode = this.isRewrite && this.isRunning && this.text && !this.text.includes("```");
    const answer = this.earlierSteps + (isBareCode ? fenced(this.text, language) : this.text);
    const todos = this.todos.map(({ text, state }) => `${TODO_MARKS[state]} ${text}`).join("  \n");
    return [todos, answer].filter(Boolean).join("\n\n");
  }
}

/** `here` is the thread's file, which alone needs no name. */
export function proposalAsMarkdown(proposal: Proposal, here: vscode.Uri): string {
  const isHere = proposal.files.every(
    ({ uri, change }) => change === "edit" && vscode.Uri.parse(uri).toString() === here.toString(),
  );
  const rows = proposal.files.flatMap((file) => [
    ...(isHere ? [] : [`=== ${file.change} ${file.newPath ?? file.path}`]),
    ...file.hunks.flatMap((hunk) => [
      ...(hunk.conflict || hunk.task || hunk.evidence || file.hunks.length > 1 || (!isHere && file.change === "edit")
        ? [heading(hunk)]
        : []),
      hunkAsDiff(hunk),
    ]),
  ]);
  return [fenced(rows.join("\n"), "diff"), ...proposal.notes].join("\n\n");
}

function heading(hunk: ProposedHunk): string {
  const place = `@@ line ${hunk.startLine + 1}${hunk.conflict ? " conflicts with your change" : ""} @@`;
  return [place, hunk.task, evidenceOf(hunk)].filter(Boolean).join(" ");
}
