import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import type { Attachment } from "../protocol";

const MOST_CHARACTERS = 50_000;

/** The last command of each terminal, with the end of its output. It is kept in memory, and sent only on request. */
export class Terminals {
  private readonly last = new WeakMap<vscode.Terminal, { command: string; output: string }>();

  register(): vscode.Disposable {
    return vscode.window.onDidStartTerminalShellExecution(async ({ terminal, execution }) => {
      const run = { command: execution.commandLine.value, output: "" };
      this.last.set(terminal, run);
      for await (const data of execution.read()) run.output = (run.output + data).slice(-MOST_CHARACTERS);
    });
  }

  /** What `@terminal` in a message stands for. */
  namedIn(message: string): Attachment[] {
    const terminal = /(?<!\S)@terminal\b(?![./]\w)/.test(message) && vscode.window.activeTerminal;
    const run = terminal && this.last.get(terminal);
    if (!run) return [];
    // The marks of VS Code's shell integration are of a kind that Node leaves in.
    // eslint-disable-next-line no-control-regex
    const output = stripVTControlCharacters(run.output.replace(/\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)/g, ""));
    return [{ name: "terminal", text: `$ ${run.command}\n${output.replaceAll("\r\n", "\n")}` }];
  }
}

/** Only the clipboard can tell an extension what is selected in a terminal. */
export async function terminalSelection(): Promise<Attachment> {
  const { clipboard } = vscode.env;
  const earlier = await clipboard.readText();
  await clipboard.writeText("");
  await vscode.commands.executeCommand("workbench.action.terminal.copySelection");
  const text = await clipboard.readText();
  await clipboard.writeText(earlier);
  if (!text.trim()) throw new Error("Nothing is selected in the terminal.");
  return { name: "terminal selection", text };
}
