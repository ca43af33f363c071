import * as vscode from "vscode";
import { notify, reported } from "../messages";
import type { Models } from "../models/models";
import type { Proposal } from "../protocol";
import type { Proposals } from "../review/proposals";
import type { Server } from "../server/server";
import type { Status } from "../status";
import type { Turns } from "../turns";
import type { Approvals } from "./approvals";
import {
  type Entry,
  type FromPage,
  PAGE_COMMANDS,
  type ProposalSummary,
  type Surroundings,
  type ToPage,
} from "./bridge";
import { currentFocus, insertAtCursor, openFile } from "./editor-context";
import { append } from "./entries";
import { chatPage } from "./page";
import type { ChatSession } from "./session";

const VIEW = "kognisant.chat";
const BATCH_MS = 30;

interface Sources {
  server: Server;
  turns: Turns;
  status: Status;
  models: Models;
  proposals: Proposals;
  approvals: Approvals;
  session: ChatSession;
}

/** Keeps the chat's page up to date, and does what it asks. */
export class ChatView implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  private isReady = false;
  private wantsFocus = false;
  private batch: Entry[] = [];
  private toldSurroundings = "";

  constructor(
    private readonly from: Sources,
    private readonly dist: vscode.Uri,
  ) {
    const { turns, status, models, proposals, approvals, session } = from;
    for (const source of [status, models, proposals, approvals]) source.changed.event(() => this.tellSurroundings());
    turns.started.event(() => this.tellSurroundings());
    turns.ended.event(() => this.tellSurroundings());
    const reveal = () => void vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
    approvals.asked.event(reveal);
    turns.waitChanged.event((turn) => {
      this.tellSurroundings();
      if (!turn.choices) return;
      if (turn.sessionId === session.id) reveal();
      else notify("info", "A turn in another session waits for your answer. Resume that session to give it.");
    });
    session.replaced.event(() => this.tellEverything());
    session.added.event((entry) => {
      if (!this.batch.length)
        setTimeout(() => this.tell({ type: "entries", entries: this.batch.splice(0), replace: false }), BATCH_MS);
      append(this.batch, entry);
    });
  }

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.window.registerWebviewViewProvider(VIEW, this, { webviewOptions: { retainContextWhenHidden: true } }),
      vscode.window.onDidChangeActiveTextEditor(() => this.tellSurroundings()),
      vscode.window.onDidChangeTextEditorSelection(() => this.tellSurroundings()),
    );
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    view.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [this.dist] };
    view.webview.html = chatPage(view.webview, this.dist);
    view.webview.onDidReceiveMessage((message: FromPage) => reported(this.receive(message)));
    view.onDidDispose(() => {
      this.view = undefined;
      this.isReady = false;
    });
  }

  async open(): Promise<void> {
    this.wantsFocus = !this.isReady;
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    this.tell({ type: "focusPrompt" });
  }

  tell(message: ToPage): void {
    if (this.isReady) void this.view?.webview.postMessage(message);
  }

  private async receive(message: FromPage): Promise<unknown> {
    const { server, turns, session, approvals, proposals } = this.from;
    switch (message.type) {
      case "ready":
        this.isReady = true;
        this.tellEverything();
        if (this.wantsFocus) this.tell({ type: "focusPrompt" });
        this.wantsFocus = false;
        return;
      case "send":
        return turns.send("turn", session.id, message.text, message.withFocus ? currentFocus()?.params : undefined);
      case "prefill":
        server.notify("kognisant/prefill", {
          sessionId: session.id,
          focus: message.withFocus ? currentFocus()?.params : undefined,
        });
        return;
      case "stop":
        turns.stop(session.id);
        return;
      case "complete":
        if (server.state.kind !== "running") return;
        this.tell({
          type: "completions",
          text: message.text,
          completions: await server.request("kognisant/complete", { text: message.text }),
        });
        return;
      case "decide":
        approvals.settle(({ id }) => id === message.id, message.decision);
        return;
      case "copy":
        return vscode.env.clipboard.writeText(message.text);
      case "insert":
        return insertAtCursor(message.text);
      case "openFile":
        return openFile(vscode.Uri.parse(message.uri), message.line, proposals);
      case "command":
        return (
          PAGE_COMMANDS.includes(message.command) && vscode.commands.executeCommand(message.command, message.target)
        );
    }
  }

  private tellEverything(): void {
    this.batch = [];
    this.toldSurroundings = "";
    this.tell({ type: "entries", entries: this.from.session.entries, replace: true });
    this.tellSurroundings();
  }

  private tellSurroundings(): void {
    if (!this.view) return;
    const { server, turns, status, models, proposals, approvals, session } = this.from;
    const surroundings: Surroundings = {
      server: server.state,
      model: models.choices?.length === 0 ? null : models.currentName,
      mode: status.latest?.mode ?? "execute",
      isRunning: session.isRunning,
      focus: currentFocus()?.label,
      choices: turns.waiting.find((turn) => turn.sessionId === session.id)?.choices,
      costLine: session.costLine,
      approvals: approvals.waiting,
      proposals: proposals.all.map(summary),
    };
    const told = JSON.stringify(surroundings);
    if (told === this.toldSurroundings) return;
    this.toldSurroundings = told;
    this.tell({ type: "surroundings", surroundings });
    const value = approvals.waiting.length + turns.waiting.length + proposals.all.length;
    this.view.badge = { value, tooltip: `${value} waiting for you` };
  }
}

function summary({ id, incomplete, checks, notes, pipeline, files }: Proposal): ProposalSummary {
  return {
    id,
    incomplete,
    checks,
    notes,
    pipeline,
    files: files.map(({ uri, path, change, newPath, added, removed, hunks }) => {
      const conflicts = hunks.filter((hunk) => hunk.conflict).length;
      return { uri, path, change, newPath, added, removed, conflicts };
    }),
  };
}
