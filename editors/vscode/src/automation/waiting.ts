import * as vscode from "vscode";
import type { Proposal } from "../protocol";
import type { Proposals } from "../review/proposals";

/** Shows what the pipelines have drafted: in the status bar, and as a badge on each file. Neither moves the focus. */
export function showWaiting(proposals: Proposals): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("kognisant.waiting", vscode.StatusBarAlignment.Right, 1);
  item.name = "Kognisant: Waiting Proposals";
  item.command = "kognisant.review.openWaiting";
  const badgesChanged = new vscode.EventEmitter<undefined>();

  function draw(): void {
    const waiting = proposals.fromPipelines;
    const tooltip = waiting.map(describe).join("\n");
    if (tooltip !== (item.tooltip ?? "")) badgesChanged.fire(undefined);
    item.text = `$(git-pull-request) ${waiting.length} ${waiting.length === 1 ? "proposal" : "proposals"} waiting`;
    item.tooltip = tooltip;
    item.accessibilityInformation = { label: tooltip, role: "button" };
    if (waiting.length) item.show();
    else item.hide();
  }

  function provideFileDecoration(uri: vscode.Uri): vscode.FileDecoration | undefined {
    const found = uri.scheme === "file" && proposals.touching(uri).find(({ proposal }) => proposal.pipeline);
    if (!found) return undefined;
    return new vscode.FileDecoration("✦", describe(found.proposal), new vscode.ThemeColor("textLink.foreground"));
  }

  return vscode.Disposable.from(
    item,
    proposals.changed.event(draw),
    vscode.window.registerFileDecorationProvider({
      provideFileDecoration,
      onDidChangeFileDecorations: badgesChanged.event,
    }),
  );
}

function describe({ pipeline, line }: Proposal): string {
  return `${pipeline ?? ""} proposes: ${line}`;
}
