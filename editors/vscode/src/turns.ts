import { randomBytes } from "node:crypto";
import * as vscode from "vscode";
import type { Ending } from "./ending";
import { notify, sentenceOf } from "./messages";
import type * as wire from "./protocol";
import { SERVER_LOST, type Server } from "./server/server";

export interface Turn {
  id: string;
  sessionId: string;
  message: string;
  /** Set by a view that shows the turn. Otherwise its notices and its failure become notifications. */
  isShown: boolean;
  /** Set while the turn waits for an answer to the model's question, which may offer none. */
  choices?: string[];
}

export function newId(): string {
  return randomBytes(8).toString("hex");
}

export function focusOf(uri: vscode.Uri, range?: vscode.Range): wire.FocusParams {
  const plain = ({ line, character }: vscode.Position) => ({ line, character });
  return { uri: uri.toString(), range: range && { start: plain(range.start), end: plain(range.end) } };
}

/** The running turns, whoever started them. Each that starts also ends, even if the server dies. */
export class Turns {
  readonly running = new Map<string, Turn>();
  readonly started = new vscode.EventEmitter<Turn>();
  readonly ended = new vscode.EventEmitter<{ turn: Turn; result: Ending }>();
  /** A turn has begun or ceased to wait for an answer. */
  readonly waitChanged = new vscode.EventEmitter<Turn>();

  constructor(private readonly server: Server) {
    server.actionEnded.event((result) => this.end(result.turnId, result));
    server.events.event((event) => {
      const turn = this.running.get(event.turnId ?? "");
      if (event.type === "notice" && !turn?.isShown) notify(event.level, event.text);
      if (turn && (event.type === "question" || (turn.choices && endsAQuestion(event)))) {
        turn.choices = event.type === "question" ? event.choices : undefined;
        this.waitChanged.fire(turn);
      }
    });
    let wasRunning = false;
    server.stateChanged.event(({ kind }) => {
      if (wasRunning) for (const turn of [...this.running.values()]) this.end(turn.id, failure(turn, SERVER_LOST));
      wasRunning = kind === "running";
    });
  }

  get waiting(): Turn[] {
    return [...this.running.values()].filter((turn) => turn.choices);
  }

  send(
    style: "turn" | "inline",
    sessionId: string,
    message: string,
    more: Pick<wire.TurnParams, "focus" | "images" | "attachments"> = {},
  ) {
    return this.run(sessionId, message, (turnId) =>
      this.server.request(`kognisant/${style}`, { message, sessionId, turnId, ...more }),
    );
  }

  revise(proposal: wire.Proposal, hunkId: string, comment?: string) {
    return this.run(proposal.sessionId, comment ?? "Redo the hunk that is in conflict.", (turnId) =>
      this.server.request("kognisant/revise", { proposalId: proposal.id, hunkId, comment, turnId }),
    );
  }

  /** Also for a turn that the server started itself, for a code action. */
  begin(id: string, sessionId: string, message: string): Turn {
    const turn = { id, sessionId, message, isShown: false };
    this.running.set(id, turn);
    this.started.fire(turn);
    return turn;
  }

  stop(sessionId?: string): void {
    for (const turn of this.running.values()) {
      if (sessionId === undefined || turn.sessionId === sessionId)
        this.server.notify("kognisant/cancel", { turnId: turn.id });
    }
  }

  private async run(sessionId: string, message: string, request: (turnId: string) => Promise<wire.TurnReport>) {
    const turn = this.begin(newId(), sessionId, message);
    const result = await request(turn.id).catch((error: unknown) => failure(turn, sentenceOf(error)));
    this.end(turn.id, result);
    return result;
  }

  private end(id: string, result: Ending): void {
    const turn = this.running.get(id);
    if (!turn) return;
    this.running.delete(id);
    this.ended.fire({ turn, result });
    if (result.error && !turn.isShown) notify("error", result.error);
  }
}

function endsAQuestion(event: wire.Event): boolean {
  return event.type === "step" || (event.type === "tool" && event.name === "ask_user");
}

function failure(turn: Turn, error: string): Ending {
  return {
    turnId: turn.id,
    sessionId: turn.sessionId,
    status: "failed",
    text: "",
    error,
    proposal: null,
    heldBack: null,
    notSent: [],
    costLine: null,
    command: null,
    check: null,
  };
}
