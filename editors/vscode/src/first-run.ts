import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { notify, setContext } from "./messages";
import type { Models } from "./models/models";
import type { Server } from "./server/server";

const OFFERED = "offeredInstallation";
const WELCOMED = "offeredWalkthrough";
const WALKTHROUGH_PAUSE_MS = 700;
const TICKING_ROUNDS = 5;

/**
 * VS Code learns of walkthroughs only when one is first asked for, and shows its own until it has. Asking takes the
 * focus, so it is repeated just once.
 */
export async function openWalkthrough(extensionId: string): Promise<void> {
  const open = () => vscode.commands.executeCommand("workbench.action.openWalkthrough", `${extensionId}#start`);
  await open();
  await sleep(WALKTHROUGH_PAUSE_MS);
  const label = vscode.window.tabGroups.activeTabGroup.activeTab?.label;
  if (!label?.includes("Kognisant") && !vscode.window.activeTextEditor) await open();
}

/**
 * A walkthrough never ticks a step whose context was already true when VS Code learnt of it. So the contexts are true
 * only for a moment: after a change, and while a built-in page opens, which may be the walkthrough.
 */
export function tickSteps(server: Server, models: Models): vscode.Disposable {
  function tick(): void {
    const steps = { serverRunning: server.state.kind === "running", hasModel: !!models.hasOne };
    for (const [key, isDone] of Object.entries(steps)) for (const value of [isDone, false]) setContext(key, value);
  }

  return vscode.Disposable.from(
    server.stateChanged.event(tick),
    models.changed.event(tick),
    vscode.window.tabGroups.onDidChangeTabs(({ opened }) => {
      if (!opened.some(({ input }) => input === undefined)) return;
      for (let round = 1; round <= TICKING_ROUNDS; round++) setTimeout(tick, round * WALKTHROUGH_PAUSE_MS);
    }),
  );
}

/** Leads a new user to the walkthrough once, and says each time that the server has failed. */
export function offerHelp(server: Server, memory: vscode.Memento): void {
  async function offer(level: "info" | "error", text: string, commands: Record<string, string>): Promise<void> {
    const command = commands[String(await notify(level, text, ...Object.keys(commands)))];
    if (command) await vscode.commands.executeCommand(`kognisant.${command}`);
  }

  server.stateChanged.event((state) => {
    if (state.kind === "failed") {
      void offer("error", state.reason, { "Try Again": "server.restart", "Show Output": "server.showOutput" });
    } else if (state.kind === "missing" && !memory.get(OFFERED)) {
      void memory.update(OFFERED, true);
      const text = "Kognisant needs its server. Install it into a private Python environment?";
      void offer("info", text, { Install: "server.install", "Get Started": "openWalkthrough" });
    } else if (state.kind === "running" && !memory.get(OFFERED) && !memory.get(WELCOMED)) {
      void memory.update(WELCOMED, true);
      void offer("info", "Kognisant is ready.", { "Get Started": "openWalkthrough" });
    }
  });
}
