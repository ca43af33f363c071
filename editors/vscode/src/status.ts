import * as vscode from "vscode";
import type { ChatSession } from "./chat/session";
import type * as wire from "./protocol";
import type { Server } from "./server/server";
import type { Turns } from "./turns";

/** What the server last said of itself, kept fresh. */
export class Status {
  readonly changed = new vscode.EventEmitter<void>();
  readonly fetched = new vscode.EventEmitter<wire.Status>();
  latest: wire.Status | undefined;
  phase: wire.PhaseEvent["phase"] | undefined;
  private session: ChatSession | undefined;

  constructor(
    private readonly server: Server,
    turns: Turns,
  ) {
    server.stateChanged.event(() => this.refresh());
    server.configured.event(() => this.refresh());
    turns.ended.event(() => {
      if (!turns.running.size) this.phase = undefined;
      this.refresh();
    });
    server.events.event((event) => {
      if (event.type === "notice" && !event.turnId) this.refresh();
      if (event.type !== "phase") return;
      this.phase = event.phase;
      this.latest &&= {
        ...this.latest,
        model: event.model ?? this.latest.model,
        valence: event.valence ?? this.latest.valence,
      };
      this.changed.fire();
    });
  }

  /** The mode and autonomy are this session's. */
  follow(session: ChatSession): void {
    this.session = session;
    session.replaced.event(() => this.refresh());
  }

  private refresh(): void {
    this.changed.fire();
    if (this.server.state.kind !== "running") return;
    const sessionId = this.session?.id;
    this.server.request("kognisant/status", { sessionId }).then((status) => {
      if (sessionId !== this.session?.id) return;
      this.latest = status;
      this.fetched.fire(status);
      this.changed.fire();
    }, this.server.log);
  }
}
