import * as vscode from "vscode";
import { notify } from "../messages";
import type { Turns } from "../turns";

const CHECK = "/check";
const SHOW = "Show Output";

/** Runs the check in a proposal's session, which neither the chat nor a thread may be showing. */
export class Checks {
  private readonly running = new Set<string>();
  private output: vscode.OutputChannel | undefined;

  constructor(private readonly turns: Turns) {
    turns.ended.event(({ turn, result }) => {
      if (turn.message === CHECK && !turn.isShown && result.text) void this.report(result.text);
    });
  }

  async run(sessionId: string): Promise<void> {
    if (this.running.has(sessionId)) return;
    this.running.add(sessionId);
    await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Checking the proposal" }, () =>
      this.turns.send("turn", sessionId, CHECK),
    );
    this.running.delete(sessionId);
  }

  dispose(): void {
    this.output?.dispose();
  }

  /** Only a failure has more than one line. */
  private async report(text: string): Promise<void> {
    const [verdict = "", ...rest] = text.split("\n");
    const sentence = verdict.replaceAll("`", "").replace(/:$/, ".");
    if (!rest.length) {
      notify("info", sentence);
    } else if ((await notify("warning", sentence, SHOW)) === SHOW) {
      this.output ??= vscode.window.createOutputChannel("Kognisant Check");
      this.output.replace(text);
      this.output.show(true);
    }
  }
}
