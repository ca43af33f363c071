import * as vscode from "vscode";
import { untrustedMarkdown } from "../markdown";
import type { Proposal } from "../protocol";
import { type Exchange, proposalAsMarkdown } from "./exchange";
import { openDocument } from "../review/uris";

export type Stage = "running" | "proposed" | "answered";

/** An inline chat: a session of its own, shown in a comment thread. */
export class Conversation {
  readonly exchanges = new Map<string, Exchange>();
  proposal: Proposal | undefined;
  /** The proposal that the thread shows, which is the only one that its buttons may accept. */
  shownProposalId: string | undefined;
  /** The lines asked about, which follow the user's typing. */
  range: vscode.Range;
  private readonly comments: vscode.Comment[] = [];
  private timer: NodeJS.Timeout | undefined;
  private drawnLength = 0;

  constructor(
    readonly thread: vscode.CommentThread,
    readonly sessionId: string,
    range: vscode.Range,
    private readonly media: vscode.Uri,
  ) {
    this.range = range;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
  }

  get stage(): Stage {
    if ([...this.exchanges.values()].some((exchange) => exchange.isRunning)) return "running";
    return this.proposal ? "proposed" : "answered";
  }

  follow(change: vscode.TextDocumentContentChangeEvent): void {
    const growth = change.text.split("\n").length - 1 - (change.range.end.line - change.range.start.line);
    const moved = (place: vscode.Position) =>
      change.range.start.isBefore(place) ? place.with(Math.max(change.range.start.line, place.line + growth)) : place;
    this.range = new vscode.Range(moved(this.range.start), moved(this.range.end));
  }

  /** VS Code renders a comment whole, so a long one is redrawn less often. */
  drawSoon(): void {
    this.timer ??= setTimeout(() => this.draw(), 80 + this.drawnLength / 25);
  }

  draw(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const language = openDocument(this.thread.uri)?.languageId ?? "";
    const diff = this.stage === "proposed" && this.proposal ? proposalAsMarkdown(this.proposal, this.thread.uri) : "";
    const rows = [...this.exchanges.values()].flatMap((exchange, index) => {
      const answer = [index === this.exchanges.size - 1 ? diff : "", exchange.markdown(language)];
      const text = answer.filter(Boolean).join("\n\n");
      this.drawnLength = text.length;
      const question = this.comment("You", "user.svg", exchange.message);
      const reply = this.comment("Kognisant", "agent.svg", untrustedMarkdown(text), exchange.activity);
      return text || exchange.activity ? [question, reply] : [question];
    });
    // VS Code knows a comment by its object, and rebuilds the widget for a new one.
    this.thread.comments = rows.map(
      (row, index) => (this.comments[index] = Object.assign(this.comments[index] ?? {}, row)),
    );
    this.thread.contextValue = this.stage;
    this.thread.label = diff ? `Proposed: ${this.proposal?.line ?? ""}` : "Kognisant";
    this.shownProposalId = diff ? this.proposal?.id : undefined;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.thread.dispose();
  }

  private comment(name: string, icon: string, body: vscode.Comment["body"], label?: string): vscode.Comment {
    const author = { name, iconPath: vscode.Uri.joinPath(this.media, icon) };
    return { author, body, label: label || undefined, mode: vscode.CommentMode.Preview };
  }
}
