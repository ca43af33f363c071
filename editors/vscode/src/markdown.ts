import * as vscode from "vscode";
import type { ProposedHunk } from "./protocol";

/**
 * A model's Markdown for VS Code's own renderer, which drops HTML and command links but would fetch an image.
 * An image needs an address, after `](` or `]:`, so code such as `vec![1]` is otherwise left as it is.
 */
export function untrustedMarkdown(text: string): vscode.MarkdownString {
  return new vscode.MarkdownString(/\][(:]/.test(text) ? text.replaceAll("![", "!\u200b[") : text);
}

export function fenced(code: string, language: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}

export function hunkAsDiff(hunk: ProposedHunk): string {
  return [...hunk.oldLines.map((line) => `-${line}`), ...hunk.newLines.map((line) => `+${line}`)].join("\n");
}

export function commandLink({ title, command, arguments: given }: vscode.Command): string {
  const query = encodeURIComponent(JSON.stringify(given)).replaceAll("(", "%28").replaceAll(")", "%29");
  return `[${title}](command:${command}?${query})`;
}
