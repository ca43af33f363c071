import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { notify, setContext } from "./messages";
import type { Models } from "./models/models";
import type { Server } from "./server/server";

const OFFERED = "offeredInstallation";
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
 * A walkthrough ticks a step only for a context that changes after VS Code has learnt of it. Its tab cannot be told from
 * those of other built-in pages, so the contexts are set anew when any such page opens.
 */
export function tickSteps(server: Server, models: Models): vscode.Disposable {
  async function setAnew(): Promise<void> {
    for (let round = 0; round < TICKING_ROUNDS; round++) {
      await sleep(WALKTHROUGH_PAUSE_MS);
      const steps = { serverRunning: server.state.kind === "running", hasModel: !!models.choices?.length };
      for (const [key, isDone] of Object.entries(steps)) {
        setContext(key, false);
        setContext(key, isDone);
      }
    }
  }

  return vscode.window.tabGroups.onDidChangeTabs(({ opened }) => {
    if (opened.some(({ input }) => input === undefined)) void setAnew();
  });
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
    } else if (state.kind === "running" && !memory.get(OFFERED)) {
      void memory.update(OFFERED, true);
      void offer("info", "Kognisant is ready.", { "Get Started": "openWalkthrough" });
    }
  });
}
