import * as vscode from "vscode";
import type * as wire from "../protocol";

/** The public `entries()` leaves out file operations, without which a rename would be half done. */
interface WholeEdit {
  _allEntries(): { uri?: vscode.Uri; edit?: vscode.TextEdit; from?: vscode.Uri; to?: vscode.Uri }[];
}

export function stepsOf(edit: vscode.WorkspaceEdit): wire.RenameStep[] {
  const steps: wire.RenameStep[] = [];
  // A file's edits all count in one text, until a file operation comes between them.
  const editsOf = new Map<string, wire.TextEdit[]>();
  for (const { uri, edit: change, from, to } of (edit as unknown as WholeEdit)._allEntries()) {
    if (uri && change instanceof vscode.TextEdit) {
      const edits = editsOf.get(uri.toString()) ?? [];
      if (!edits.length) steps.push({ kind: "edit", uri: uri.toString(), edits });
      editsOf.set(uri.toString(), edits);
      edits.push({
        range: { start: plain(change.range.start), end: plain(change.range.end) },
        newText: change.newText,
      });
    } else {
      const file = from ?? to;
      if (!file) throw new Error("It needs a snippet or a notebook edit.");
      editsOf.clear();
      steps.push({ kind: !from ? "create" : to ? "rename" : "delete", uri: file.toString(), newUri: to?.toString() });
    }
  }
  return steps;
}

function plain({ line, character }: vscode.Position): wire.Position {
  return { line, character };
}
