import * as vscode from "vscode";
import type { Ending } from "../ending";
import { notify, reported } from "../messages";
import type { Models } from "../models/models";
import type { Proposal } from "../protocol";
import type { Proposals } from "../review/proposals";
import type { Server } from "../server/server";
import type { Status } from "../status";
import type { Turn, Turns } from "../turns";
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
import { terminalNamedIn } from "./terminals";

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
  /** For a page that is still loading. */
  private untold: ToPage[] = [];
  private batch: Entry[] = [];
  private toldSurroundings = "";

  constructor(
    private readonly from: Sources,
    private readonly dist: vscode.Uri,
  ) {
    const { turns, status, models, proposals, approvals, session } = from;
    for (const source of [status, models, proposals, approvals]) source.changed.event(() => this.tellSurroundings());
    turns.started.event(() => this.tellSurroundings());
    turns.ended.event(({ turn, result }) => {
      this.tellSurroundings();
      if (turn.sessionId === session.id && !this.view?.visible && !result.command) this.sayItEnded(turn, result);
    });
    session.endedElsewhere.event(({ turn, result }) => {
      if (!result.error) this.sayItEnded(turn, result);
    });
    const reveal = () => void vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
    approvals.asked.event(reveal);
    turns.waitChanged.event((turn) => {
      this.tellSurroundings();
      if (!turn.choices) return;
      if (turn.sessionId === session.id) reveal();
      else this.offerToShow(turn, "info", "waits for your answer.");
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

  async open(...messages: ToPage[]): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    for (const message of [...messages, { type: "focusPrompt" } as const]) {
      if (this.isReady) this.tell(message);
      else this.untold.push(message);
    }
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
        for (const each of this.untold.splice(0)) this.tell(each);
        return;
      case "send":
        return turns.send("turn", session.id, message.text, {
          focus: message.withFocus ? currentFocus()?.params : undefined,
          images: message.images,
          attachments: [...(message.attachments ?? []), ...(await terminalNamedIn(message.text))],
        });
      case "rewind":
        return this.open({ type: "fillPrompt", text: await session.rewind(message.turnId, message.fork) });
      case "openPlace": {
        const { uri, line } = await server.request("kognisant/place", { text: message.text });
        if (!uri) throw new Error(`No one file of this project is called ${message.text}.`);
        return openFile(vscode.Uri.parse(uri), line, proposals);
      }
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

  private sayItEnded(turn: Turn, { status, error, proposal, turnId }: Ending): void {
    if (status === "cancelled" || turnId !== turn.id) return;
    const outcome = error ? `failed. ${error}` : proposal ? `proposes ${proposal.line}.` : "is answered.";
    this.offerToShow(turn, error ? "error" : "info", outcome);
  }

  private offerToShow({ message, sessionId }: Turn, level: "info" | "error", news: string): void {
    const show = async () => {
      if (!(await notify(level, `“${startOf(message)}” ${news}`, "Show"))) return;
      await this.from.session.switchTo(sessionId);
      await this.open();
    };
    void reported(show());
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
      model: models.hasOne === false ? null : models.currentName,
      mode: status.latest?.mode ?? "execute",
      isRunning: session.isRunning,
      focus: currentFocus()?.label,
      choices: turns.waiting.find((turn) => turn.sessionId === session.id)?.choices,
      costLine: session.costLine,
      approvals: approvals.waiting.map((approval) => {
        const turn = turns.running.get(approval.turnId ?? "");
        return turn && turn.sessionId !== session.id ? { ...approval, elsewhere: startOf(turn.message) } : approval;
      }),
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

function startOf(message: string): string {
  return message.replace(/\s+/g, " ").replace(/^(.{60}).+/u, "$1…");
}

function summary({ id, request, incomplete, checks, notes, pipeline, files }: Proposal): ProposalSummary {
  return {
    id,
    request,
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
