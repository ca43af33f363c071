import * as vscode from "vscode";
import type { Approvals } from "./chat/approvals";
import type { Models } from "./models/models";
import type { Server } from "./server/server";
import { describe } from "./server/state";
import type { Status } from "./status";
import type { Turns } from "./turns";

export function showStatusBar(
  server: Server,
  turns: Turns,
  status: Status,
  models: Models,
  approvals: Approvals,
): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem("kognisant.status", vscode.StatusBarAlignment.Right);
  item.name = "Kognisant";
  item.command = "kognisant.chat.open";

  function draw(): void {
    const { state } = server;
    const { latest } = status;
    const isWaiting = approvals.waiting.length + turns.waiting.length > 0;
    const needsUser = state.kind === "failed" || isWaiting;
    item.backgroundColor = needsUser ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    if (state.kind !== "running" || !latest) {
      const isBusy = ["starting", "installing", "running"].includes(state.kind);
      item.text = `$(${isBusy ? "loading~spin" : "circle-slash"}) Kognisant`;
      item.tooltip = describe(state);
    } else {
      const model = models.currentName ?? "no model";
      const phase = isWaiting ? "waiting for you" : (status.phase ?? "idle");
      const valence = `${latest.valence < 0 ? "" : "+"}${latest.valence}`;
      const icon = status.phase ? "loading~spin" : "sparkle";
      item.text = `$(${icon}) ${model} · ${phase} · ${valence} · $(output) ${latest.logCount}`;
      item.tooltip = `Kognisant: ${model}, ${phase}, valence ${valence}, ${latest.logCount} in the event log`;
    }
    item.accessibilityInformation = { label: item.tooltip, role: "button" };
  }

  for (const source of [status, models, approvals]) source.changed.event(draw);
  turns.waitChanged.event(draw);
  draw();
  item.show();
  return item;
}
