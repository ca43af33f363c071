import * as vscode from "vscode";
import { setContext } from "../messages";
import type { TurnStarted } from "../protocol";
import type { Proposals } from "../review/proposals";
import type { Target } from "../review/target";
import type { Server } from "../server/server";
import { focusOf, newId, type Turns } from "../turns";
import { Conversation } from "./conversation";
import { Exchange } from "./exchange";

/** Inline chat, on the Comments API. Code actions show in the same threads. */
export class InlineChat {
  private readonly controller = vscode.comments.createCommentController("kognisant.inline", "Kognisant");
  private readonly conversations = new Map<string, Conversation>();

  constructor(
    private readonly server: Server,
    private readonly turns: Turns,
    proposals: Proposals,
  ) {
    server.actionStarted.event((action) => this.showAction(action));
    turns.started.event((turn) => {
      const conversation = this.conversations.get(turn.sessionId);
      if (!conversation) return;
      turn.isShown = true;
      conversation.exchanges.set(turn.id, new Exchange(turn.message));
      this.redraw(conversation);
    });
    server.events.event((event) => {
      const conversation = this.conversations.get(event.sessionId ?? "");
      conversation?.exchanges.get(event.turnId ?? "")?.take(event);
      conversation?.drawSoon();
    });
    turns.ended.event(({ turn, result }) => {
      const conversation = this.conversations.get(turn.sessionId);
      conversation?.exchanges.get(turn.id)?.end(result);
      if (conversation) this.redraw(conversation);
    });
    proposals.changed.event(() => {
      for (const conversation of this.conversations.values()) {
        const wasProposed = conversation.stage === "proposed";
        conversation.proposal = proposals.of(conversation.sessionId);
        if (wasProposed && !conversation.proposal) this.remove(conversation);
        else this.redraw(conversation);
      }
    });
  }

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      this.controller,
      vscode.window.onDidChangeActiveTextEditor(() => this.describeActive()),
      vscode.window.onDidChangeTextEditorSelection(() => {
        if (this.conversations.size > 1) this.describeActive();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        for (const each of this.within(document.uri)) for (const change of contentChanges) each.follow(change);
      }),
    );
  }

  async open(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.uri.scheme !== "file")
      throw new Error("Inline chat works in a file that has been saved once.");
    const { document, selection } = editor;
    const here = this.within(document.uri).find((each) => distance(each, selection.end.line) === 0);
    if (here) return this.refine(here.sessionId);
    this.server.notify("kognisant/prefill", { focus: focusOf(document.uri, selection), inline: true });
    const message = await askForMessage("Ask about this code, or say what to change");
    if (!message) return;
    void this.ask(this.add(document.uri, newId(), editor.selection), message);
    // The selection would hide the marks, and the next key would replace it.
    editor.selection = new vscode.Selection(editor.selection.active, editor.selection.active);
  }

  async refine(given: unknown): Promise<void> {
    const conversation = this.find(given);
    const message = conversation && (await askForMessage("Refine, or ask more"));
    if (conversation && message) void this.ask(conversation, message);
  }

  async retry(given: unknown): Promise<void> {
    const conversation = this.find(given);
    if (conversation) await this.ask(conversation, "/retry");
  }

  async redo(given: unknown): Promise<void> {
    const { proposal, conflict } = this.find(given) ?? {};
    if (proposal && conflict) await this.turns.revise(proposal, conflict.id);
  }

  stop(given: unknown): void {
    const conversation = this.find(given);
    if (conversation) this.turns.stop(conversation.sessionId);
  }

  /** A pending proposal stays, in the chat view's list. */
  close(given: unknown): void {
    const conversation = this.find(given);
    if (!conversation) return;
    this.turns.stop(conversation.sessionId);
    this.remove(conversation);
  }

  async review(command: "acceptAll" | "rejectAll" | "open" | "check", given: unknown): Promise<void> {
    const proposalId = this.find(given)?.shownProposalId;
    if (!proposalId) return;
    // An open thread leaves a gap in a diff editor.
    if (command === "open") this.close(given);
    await vscode.commands.executeCommand(`kognisant.review.${command}`, { proposalId } satisfies Target);
  }

  private async ask(conversation: Conversation, message: string): Promise<void> {
    await this.turns.send("inline", conversation.sessionId, message, {
      focus: focusOf(conversation.thread.uri, conversation.range),
    });
  }

  private showAction({ turnId, sessionId, message, uri, line }: TurnStarted): void {
    if (uri && !this.conversations.has(sessionId)) {
      const file = vscode.Uri.parse(uri);
      const editor = vscode.window.activeTextEditor;
      const isSelection = editor?.document.uri.toString() === file.toString() && editor.selection.start.line === line;
      const range = isSelection ? editor.selection : new vscode.Range(line ?? 0, 0, line ?? 0, 0);
      this.add(file, sessionId, range);
    }
    this.turns.begin(turnId, sessionId, message);
  }

  private add(uri: vscode.Uri, sessionId: string, range: vscode.Range): Conversation {
    // A thread that begins empty takes the keyboard for its reply field.
    const first = { author: { name: "" }, body: "", mode: vscode.CommentMode.Preview };
    const conversation = new Conversation(this.controller.createCommentThread(uri, range, [first]), sessionId, range);
    this.conversations.set(sessionId, conversation);
    leaveRoomUnder(uri, range.end);
    return conversation;
  }

  private remove(conversation: Conversation): void {
    this.conversations.delete(conversation.sessionId);
    conversation.dispose();
    this.describeActive();
  }

  private redraw(conversation: Conversation): void {
    conversation.draw();
    this.describeActive();
  }

  /** A thread's button passes the thread, and a link its session's id. A key means the one nearest to the cursor. */
  private find(thread?: unknown): Conversation | undefined {
    if (typeof thread === "string") return this.conversations.get(thread);
    if (thread) return [...this.conversations.values()].find((each) => each.thread === thread);
    const editor = vscode.window.activeTextEditor;
    const line = editor?.selection.active.line ?? 0;
    return (
      editor && this.within(editor.document.uri).sort((one, other) => distance(one, line) - distance(other, line))[0]
    );
  }

  private within(uri: vscode.Uri): Conversation[] {
    return [...this.conversations.values()].filter((each) => each.thread.uri.toString() === uri.toString());
  }

  private describeActive(): void {
    setContext("inline", this.find()?.stage);
  }
}

/**
 * The key moves the keyboard to the status bar before it asks for this. A busy extension host can take seconds to open
 * the prompt, and what is typed meanwhile would otherwise replace the selection.
 */
async function askForMessage(placeHolder: string): Promise<string | undefined> {
  const message = await vscode.window.showInputBox({ placeHolder });
  await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
  return message?.trim();
}

/** A thread opens under its lines, and VS Code scrolls only as far as its heading. */
function leaveRoomUnder(uri: vscode.Uri, place: vscode.Position): void {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.toString() !== uri.toString()) return;
  const first = editor.visibleRanges[0]?.start.line ?? 0;
  const last = editor.visibleRanges.at(-1)?.end.line ?? 0;
  const showsAllOfTheFile = first === 0 && last === editor.document.lineCount - 1;
  if (!showsAllOfTheFile && last - place.line < (last - first) / 3)
    editor.revealRange(new vscode.Range(place, place), vscode.TextEditorRevealType.InCenter);
}

function distance({ range }: Conversation, line: number): number {
  return Math.max(range.start.line - line, line - range.end.line, 0);
}
