/** The active terminal's text, which an extension can read only through the clipboard. */

import * as vscode from "vscode";
import type { Attachment } from "../protocol";

const MOST_LINES = 200;

/** What `@terminal` in a message stands for. */
export async function terminalNamedIn(message: string): Promise<Attachment[]> {
  if (!/(?<!\S)@terminal\b(?![./]\w)/.test(message) || !vscode.window.activeTerminal) return [];
  const text = await copiedBy("selectAll", "copySelection", "clearSelection").catch(() => "");
  return [{ name: "terminal", text: text.trimEnd().split("\n").slice(-MOST_LINES).join("\n") }];
}

export async function terminalSelection(): Promise<Attachment> {
  const text = await copiedBy("copySelection");
  if (!text.trim()) throw new Error("Nothing is selected in the terminal.");
  return { name: "terminal selection", text };
}

async function copiedBy(...commands: string[]): Promise<string> {
  const { clipboard } = vscode.env;
  const earlier = await clipboard.readText();
  try {
    // Or a copy that fails would attach whatever the user copied last.
    await clipboard.writeText("");
    for (const command of commands) await vscode.commands.executeCommand(`workbench.action.terminal.${command}`);
    return await clipboard.readText();
  } finally {
    await clipboard.writeText(earlier);
  }
}
