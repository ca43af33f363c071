import * as vscode from "vscode";
import { evidenceOf } from "../checks";
import { commandLink, untrustedMarkdown } from "../markdown";
import type { Proposal, ProposedHunk } from "../protocol";
import { openDocument } from "../review/uris";
import { escaped, newLinesAsHtml } from "./change-view";
import { type Exchange, proposalAsMarkdown } from "./exchange";

export type Stage = "running" | "proposed" | "answered";

const CONTROL = process.platform === "darwin" ? "⌘" : "Ctrl";
const BUTTONS = {
  accept: `Accept (${CONTROL}+Shift+Enter)`,
  redo: "Redo on your text",
  reject: `Reject (${CONTROL}+Shift+Backspace)`,
  refine: `Refine (${CONTROL}+I)`,
  retry: "Retry",
};

/** An inline chat: a session of its own, whose last exchange is shown in a comment thread. */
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
  ) {
    this.range = range;
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
  }

  get stage(): Stage {
    if ([...this.exchanges.values()].some((exchange) => exchange.isRunning)) return "running";
    return this.proposal ? "proposed" : "answered";
  }

  get conflict(): ProposedHunk | undefined {
    return this.proposal?.files.flatMap((file) => file.hunks).find((hunk) => hunk.conflict);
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
    const last = [...this.exchanges.values()].at(-1);
    if (!last) return;
    const document = openDocument(this.thread.uri);
    const proposal = this.stage === "proposed" ? this.proposal : undefined;
    const change = proposal && document && this.changeAtTheCode(proposal, document);
    const diff = proposal && change === undefined ? proposalAsMarkdown(proposal, this.thread.uri) : "";
    const isAtTheCode = typeof change === "string";
    const notes = isAtTheCode ? [] : last.notes;
    const said = [diff, last.markdown(document?.languageId ?? ""), ...notes].filter(Boolean).join("\n\n");
    this.drawnLength = said.length;
    // The model's own Markdown stands apart from the links that run commands.
    const html = isAtTheCode ? [change, ...last.notes.map(paragraph)].join("\n\n") : "";
    const bodies = [said && untrustedMarkdown(said), (proposal || last.hasStopped) && this.controls(html)];
    const rows = (isAtTheCode ? bodies.toReversed() : bodies).filter((body) => body instanceof vscode.MarkdownString);
    // VS Code knows a comment by its object, and rebuilds the widget for a new one.
    this.thread.comments = (rows.length ? rows : [""]).map((body, index) => {
      const [name, label] = index ? ["", undefined] : [last.message, last.activity || undefined];
      const comment = { author: { name }, body, label, mode: vscode.CommentMode.Preview };
      return (this.comments[index] = Object.assign(this.comments[index] ?? {}, comment));
    });
    this.thread.contextValue = this.stage;
    this.thread.label = proposal ? `Proposed: ${proposal.line}` : "Kognisant";
    this.shownProposalId = proposal?.id;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.thread.dispose();
  }

  /** Moves the thread under the old lines, which are marked in the file, and gives the new ones. */
  private changeAtTheCode({ files, notes }: Proposal, document: vscode.TextDocument): string | undefined {
    const [file, other] = files;
    const isHere = file?.change === "edit" && vscode.Uri.parse(file.uri).toString() === document.uri.toString();
    const code = isHere && !other && !this.conflict ? newLinesAsHtml(document, file.hunks) : undefined;
    if (!file || code === undefined) return undefined;
    const line = Math.max(0, (file.hunks.at(-1)?.endLine ?? 0) - 1);
    if (this.thread.range.start.line !== line) this.thread.range = new vscode.Range(line, 0, line, 0);
    const sentences = [...new Set(file.hunks.flatMap((hunk) => evidenceOf(hunk) ?? [])), ...notes];
    return [code, ...sentences.map(paragraph)].join("\n\n");
  }

  private controls(html: string): vscode.MarkdownString {
    const first = this.conflict ? "redo" : "accept";
    const names = this.proposal ? ([first, "reject", "refine"] as const) : (["retry", "refine"] as const);
    const commands = names.map((name) => ({
      title: BUTTONS[name],
      command: `kognisant.inline.${name}`,
      arguments: [this.sessionId],
    }));
    const markdown = new vscode.MarkdownString(`${html}\n\n${commands.map(commandLink).join(" &nbsp;·&nbsp; ")}`);
    markdown.supportHtml = true;
    markdown.isTrusted = { enabledCommands: commands.map(({ command }) => command) };
    return markdown;
  }
}

function paragraph(sentence: string): string {
  return `<p>${escaped(sentence.replaceAll("`", ""))}</p>`;
}
