import * as vscode from "vscode";
import { commandLink, fenced, hunkAsDiff, untrustedMarkdown } from "../markdown";
import type { ProposedHunk } from "../protocol";
import { checkActions, hunkActions, labelsOf } from "./actions";
import { placeHunks } from "./placement";
import type { FileInProposal, Proposals } from "./proposals";
import { PROPOSED } from "./uris";
import { changedWords } from "./words";

/** Marks the lines that a proposal would change, in the real file. They move no text, since the user may be typing. */
export function showMarks(proposals: Proposals): vscode.Disposable {
  const styles = {
    replaced: style("editorOverviewRuler.modifiedForeground", "0 0 0 2px", "diffEditor.removedLineBackground"),
    inserted: style("editorOverviewRuler.addedForeground", "2px 0 0 0"),
    conflict: style("editorWarning.foreground", "0 0 0 2px", "merge.commonContentBackground"),
  };
  const removedWords = vscode.window.createTextEditorDecorationType({
    backgroundColor: new vscode.ThemeColor("diffEditor.removedTextBackground"),
  });
  const kindOf = (hunk: ProposedHunk) => (hunk.conflict ? "conflict" : hunk.oldLines.length ? "replaced" : "inserted");

  function draw(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { uri } = editor.document;
      // A diff editor colours the changes itself, but knows nothing of conflicts.
      const isInDiff = uri.scheme === PROPOSED || editor.viewColumn === undefined;
      const marks = proposals.touching(uri).flatMap((found) =>
        placeHunks(found.file, uri)
          .filter(({ hunk }) => hunk.conflict || (hunk.change === "edit" && !isInDiff))
          .map(({ hunk, start, end }) => ({
            kind: kindOf(hunk),
            words: (hunk.conflict ? [] : changedWords(hunk).before).map(
              (word) => new vscode.Range(start + word.line, word.start, start + word.line, word.end),
            ),
            range: editor.document.validateRange(new vscode.Range(start, 0, Math.max(start, end - 1), Infinity)),
            hoverMessage: [
              new vscode.MarkdownString().appendText(labelsOf(found.proposal, hunk).join("\n")),
              untrustedMarkdown(fenced(hunkAsDiff(hunk), "diff")),
              links(found, hunk),
            ],
          })),
      );
      editor.setDecorations(
        removedWords,
        marks.flatMap((mark) => mark.words),
      );
      for (const [kind, type] of Object.entries(styles)) {
        editor.setDecorations(
          type,
          marks.filter((mark) => mark.kind === kind),
        );
      }
    }
  }

  return vscode.Disposable.from(
    ...Object.values(styles),
    removedWords,
    proposals.changed.event(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.uri.scheme === PROPOSED && !document.isDirty) draw();
    }),
  );
}

function style(colour: string, borderWidth: string, background?: string): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderStyle: "solid",
    borderWidth,
    borderColor: new vscode.ThemeColor(colour),
    overviewRulerColor: new vscode.ThemeColor(colour),
    backgroundColor: background && new vscode.ThemeColor(background),
  });
}

/** A string of its own, since it may run commands and the model's text may not. */
function links(found: FileInProposal, hunk: ProposedHunk): vscode.MarkdownString {
  const actions = [...hunkActions(found, hunk), ...checkActions(found.proposal)];
  const markdown = new vscode.MarkdownString(actions.map(commandLink).join(" · "), true);
  markdown.isTrusted = { enabledCommands: actions.map((action) => action.command) };
  return markdown;
}
