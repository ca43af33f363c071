import * as vscode from "vscode";
import type { Ending } from "../ending";
import type { Server } from "../server/server";
import { newId, type Turn, type Turns } from "../turns";
import type { Entry } from "./bridge";
import { append } from "./entries";

const SESSION = "chatSession";

/** The session that the chat view shows, and its transcript, kept so that a page that reloads can be filled again. */
export class ChatSession {
  readonly added = new vscode.EventEmitter<Entry>();
  readonly replaced = new vscode.EventEmitter<void>();
  /** As each session's last turn gave it. */
  private readonly costLines = new Map<string, string>();
  /** The transcripts of sessions that were left during a turn, which is stored only when it ends. */
  private readonly left = new Map<string, Entry[]>();
  readonly endedElsewhere = new vscode.EventEmitter<{ turn: Turn; result: Ending }>();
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
      if (!event.turnId || isProposal) return;
      const elsewhere = this.left.get(event.sessionId ?? "");
      if (elsewhere) append(elsewhere, { kind: "event", event });
      else if (event.sessionId === this.id) this.add({ kind: "event", event });
    });
    turns.ended.event(({ turn, result }) => {
      if (result.costLine) this.costLines.set(turn.sessionId, result.costLine);
      if (turn.sessionId !== this.id) {
        const wasLeft = !this.runningIn(turn.sessionId).length && this.left.delete(turn.sessionId);
        if (wasLeft) this.endedElsewhere.fire({ turn, result });
      } else if (
        result.status === "completed" &&
        ["clear", "rewind"].includes(result.command ?? "") &&
        !isOnlyAList(turn)
      ) {
        this.showStored(result.text).catch(server.log);
      } else {
        this.add({ kind: "ended", turnId: turn.id, result: { ...result, proposal: null } });
      }
    });
  }

  get costLine(): string | undefined {
    return this.costLines.get(this.id);
  }

  get isRunning(): boolean {
    return this.runningIn(this.id).length > 0;
  }

  /** A turn of the session that is left goes on, and its proposal still arrives. */
  async switchTo(id: string): Promise<void> {
    if (id === this.id) return;
    if (this.isRunning) this.left.set(this.id, this.entries);
    for (const turn of this.runningIn(this.id)) turn.isShown = false;
    for (const turn of this.runningIn(id)) turn.isShown = true;
    const kept = this.left.get(id);
    this.left.delete(id);
    this.id = id;
    this.entries = kept ?? this.openingsOfRunningTurns();
    void this.memory.update(SESSION, id);
    this.replaced.fire();
    if (!kept && this.server.state.kind === "running") await this.loadStored();
  }

  /** Gives the message that was gone back to. */
  async rewind(turnId: string, fork: boolean): Promise<string> {
    const { sessionId, message, text } = await this.server.request("kognisant/rewind", {
      sessionId: this.id,
      turnId,
      fork,
    });
    await this.switchTo(sessionId);
    await this.showStored(text);
    return message;
  }

  private runningIn(id: string): Turn[] {
    return [...this.turns.running.values()].filter((turn) => turn.sessionId === id);
  }

  private openingsOfRunningTurns(): Entry[] {
    return this.runningIn(this.id).map((turn) => ({ kind: "started", turnId: turn.id, message: turn.message }));
  }

  /** After the conversation has changed on the server. `text` says how. */
  private async showStored(text: string): Promise<void> {
    this.entries = [{ kind: "notice", text }, ...this.openingsOfRunningTurns()];
    await this.loadStored();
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

function isOnlyAList({ message }: Turn): boolean {
  return message.trim().toLowerCase() === "/rewind";
}
