import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

const SETTLING_MS = 20;
const PATIENCE_MS = 10_000;

/**
 * The one empty thread in which a new inline request is typed. An extension gets no handle on such a thread, so it has
 * a controller of its own, whose end closes it.
 */
export class Prompt {
  private shown: { controller: vscode.CommentController; uri: vscode.Uri; selection: vscode.Selection } | undefined;

  /** A thread's own range is whole lines, and the server can use more. */
  get selection(): vscode.Selection | undefined {
    return this.shown?.selection;
  }

  /**
   * Only VS Code's own command opens a thread with the focus in its input, and only inside a commenting range. The
   * range is offered for just that long, or every file would get a gutter of plus signs.
   */
  async open(editor: vscode.TextEditor): Promise<void> {
    const { document, selection } = editor;
    this.dispose();
    // Otherwise a key that comes before the prompt has the focus would replace the very code that is asked about.
    editor.selection = new vscode.Selection(selection.end, selection.end);
    const controller = vscode.comments.createCommentController("kognisant.prompt", "Kognisant");
    controller.options = { placeHolder: "Ask about this code, or say what to change" };
    this.shown = { controller, uri: document.uri, selection };
    let isOffered = true;
    const fetched = new Promise<boolean>((resolve) => {
      controller.commentingRangeProvider = {
        provideCommentingRanges(asked) {
          if (!isOffered || asked !== document) return [];
          resolve(true);
          return [new vscode.Range(selection.start.line, 0, selection.end.line, 0)];
        },
      };
    });
    try {
      if (!(await Promise.race([fetched, sleep(PATIENCE_MS, false)]))) {
        throw new Error("Inline chat needs comments: run Comments: Toggle Editor Commenting.");
      }
      // The command must reach the editor after the range does, and it fails in silence.
      await sleep(SETTLING_MS);
      const range = { startLineNumber: selection.start.line + 1, endLineNumber: selection.end.line + 1, endColumn: 1 };
      if (vscode.window.activeTextEditor === editor && this.selection === selection) {
        await vscode.commands.executeCommand("workbench.action.addComment", { range });
      }
    } finally {
      // Setting another provider would rebuild the thread, which then loses the focus.
      isOffered = false;
    }
  }

  /** Closes it, and gives the user their selection back. */
  async cancel(): Promise<void> {
    const shown = this.shown;
    this.dispose();
    await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
    const editor = vscode.window.activeTextEditor;
    if (shown && editor?.document.uri.toString() === shown.uri.toString()) editor.selection = shown.selection;
  }

  dispose(): void {
    this.shown?.controller.dispose();
    this.shown = undefined;
  }
}
