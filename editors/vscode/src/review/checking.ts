import * as vscode from "vscode";
import type { Ending } from "../ending";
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
      if (result.command === "check" && !turn.isShown && result.text) void this.report(result);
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

  private async report({ check, text }: Ending): Promise<void> {
    if (check?.passed !== false) {
      notify("info", text.replaceAll("`", ""));
    } else if ((await notify("warning", `${check.command} fails.`, SHOW)) === SHOW) {
      this.output ??= vscode.window.createOutputChannel("Kognisant Check");
      this.output.replace(text);
      this.output.show(true);
    }
  }
}
