import * as vscode from "vscode";
import { newId, type Turns } from "./turns";

/** The part of the built-in Git extension's API that is used here. */
interface GitExtension {
  getAPI(version: 1): { getRepository(uri: vscode.Uri): { inputBox: { value: string } } | null };
}

/** Writes a message into the Source Control view's box, after whatever the user has typed there. */
export async function writeCommitMessage(turns: Turns): Promise<void> {
  const git = await vscode.extensions.getExtension<GitExtension>("vscode.git")?.activate();
  const folder = vscode.workspace.workspaceFolders?.[0];
  const repository = folder && git?.getAPI(1).getRepository(folder.uri);
  if (!repository) throw new Error("VS Code knows of no git repository for this folder.");
  const { status, text } = await vscode.window.withProgress({ location: vscode.ProgressLocation.SourceControl }, () =>
    turns.send("turn", newId(), "/commit-message"),
  );
  if (status !== "completed") return;
  repository.inputBox.value = [repository.inputBox.value.trimEnd(), text].filter(Boolean).join("\n\n");
  await vscode.commands.executeCommand("workbench.view.scm");
}
