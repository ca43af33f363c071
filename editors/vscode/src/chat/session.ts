import * as vscode from "vscode";
import type { Server } from "../server/server";
import { newId, type Turns } from "../turns";
import type { Entry } from "./bridge";
import { append } from "./entries";

const SESSION = "chatSession";

/** The session that the chat view shows, and its transcript, kept so that a page that reloads can be filled again. */
export class ChatSession {
  readonly added = new vscode.EventEmitter<Entry>();
  readonly replaced = new vscode.EventEmitter<void>();
  /** As each session's last turn gave it. */
  private readonly costLines = new Map<string, string>();
  id: string;
  entries: Entry[] = [];

  constructor(
    private readonly server: Server,
    private readonly turns: Turns,
    private readonly memory: vscode.Memento,
  ) {
    const remembered = memory.get<string>(SESSION);
    this.id = remembered ?? newId();
    const firstStart = server.stateChanged.event(({ kind }) => {
      if (kind !== "running") return;
      firstStart.dispose();
      if (remembered === this.id) this.loadStored().catch(server.log);
    });
    turns.started.event((turn) => {
      if (turn.sessionId !== this.id) return;
      turn.isShown = true;
      void memory.update(SESSION, this.id);
      this.add({ kind: "started", turnId: turn.id, message: turn.message });
    });
    server.events.event((event) => {
      const isProposal = event.type === "proposal" || event.type === "proposalClosed";
      if (event.sessionId === this.id && event.turnId && !isProposal) this.add({ kind: "event", event });
    });
    turns.ended.event(({ turn, result }) => {
      if (result.costLine) this.costLines.set(turn.sessionId, result.costLine);
      if (turn.sessionId === this.id)
        this.add({ kind: "ended", turnId: turn.id, result: { ...result, proposal: null } });
    });
  }

  get costLine(): string | undefined {
    return this.costLines.get(this.id);
  }

  get isRunning(): boolean {
    return [...this.turns.running.values()].some((turn) => turn.sessionId === this.id);
  }

  /** A turn of the session that is left goes on, and its proposal still arrives. */
  switchTo(id: string): void {
    for (const turn of this.turns.running.values()) if (turn.sessionId === this.id) turn.isShown = false;
    this.id = id;
    this.entries = [...this.turns.running.values()]
      .filter((turn) => turn.sessionId === id)
      .map((turn) => ({ kind: "started", turnId: turn.id, message: turn.message }));
    void this.memory.update(SESSION, id);
    this.replaced.fire();
  }

  async pick(): Promise<boolean> {
    const rows = this.server.request("kognisant/sessions", {}).then(({ sessions }) =>
      sessions.map(({ id, title, updatedAt }) => ({
        id,
        label: title,
        description: new Date(updatedAt).toLocaleString(vscode.env.language, {
          dateStyle: "medium",
          timeStyle: "short",
        }),
      })),
    );
    const row = await vscode.window.showQuickPick(rows, { placeHolder: "Resume a session" });
    if (row && row.id !== this.id) {
      this.switchTo(row.id);
      await this.loadStored();
    }
    return row !== undefined;
  }

  private async loadStored(): Promise<void> {
    const sessionId = this.id;
    const { entries } = await this.server.request("kognisant/session", { sessionId });
    if (sessionId !== this.id) return;
    this.entries = [...entries.map((entry): Entry => ({ kind: "stored", entry })), ...this.entries];
    this.replaced.fire();
  }

  private add(entry: Entry): void {
    append(this.entries, entry);
    this.added.fire(entry);
  }
}
