import * as vscode from "vscode";
import { checkActions, hunkActions, labelsOf } from "./actions";
import { placeHunks } from "./placement";
import type { Proposals } from "./proposals";
import type { Target } from "./target";
import { PROPOSED } from "./uris";

/** With no command a lens is a label. The backslash keeps `$(name)` from becoming an icon. */
function label(text: string): vscode.Command {
  return { title: text.replaceAll("$(", "\\$("), tooltip: text, command: "" };
}

/** The buttons above each hunk on the proposed side. */
export function showLenses(proposals: Proposals): vscode.Disposable {
  function provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const [found] = proposals.touching(document.uri);
    if (!found) return [];
    const lens = (line: number, command: vscode.Command) =>
      new vscode.CodeLens(document.validateRange(new vscode.Range(line, 0, line, 0)), {
        ...command,
        // A lens drops an ordinary space after an icon.
        title: command.title.replace(") ", ")\u00a0"),
      });
    const placed = placeHunks(found.file, document.uri);
    if (!document.isDirty) {
      return placed.flatMap(({ hunk, start }, index) => {
        return [
          ...hunkActions(found, hunk),
          ...labelsOf(found.proposal, hunk).map(label),
          ...(index === 0 ? [...checkActions(found.proposal), ...found.proposal.notes.map(label)] : []),
        ].map((action) => lens(start, action));
      });
    }
    // The hunks are out of date until the user's edit is saved.
    const target: Target = { proposalId: found.proposal.id, uri: found.file.uri };
    return [
      { title: "$(check) Accept file with your edits", command: "kognisant.review.acceptFile", arguments: [target] },
      { title: "$(save) Save to the proposal", command: "workbench.action.files.save" },
    ].map((command) => lens(placed[0]?.start ?? 0, command));
  }

  const changed = new vscode.EventEmitter<void>();
  return vscode.Disposable.from(
    proposals.changed.event(() => changed.fire()),
    vscode.workspace.onDidSaveTextDocument(() => changed.fire()),
    vscode.languages.registerCodeLensProvider(
      { scheme: PROPOSED },
      { provideCodeLenses, onDidChangeCodeLenses: changed.event },
    ),
  );
}
