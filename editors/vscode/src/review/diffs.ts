import path from "node:path";
import * as vscode from "vscode";
import { setContext } from "../messages";
import type { Proposal, ProposedFile } from "../protocol";
import { placeHunks } from "./placement";
import type { FileInProposal, Proposals } from "./proposals";
import { emptyUri, PROPOSED, proposedUri } from "./uris";

const TITLE = "Kognisant proposal";

/** The diff editors: opened on request, and closed when they have nothing left to show. */
export class Diffs {
  /** The session of the multi-file diff. Its tab tells an extension no more than its title, so there is one at most. */
  private multiFileSession: string | undefined;
  private multiFileUris: string[] = [];

  constructor(private readonly proposals: Proposals) {
    proposals.changed.event(() => {
      void this.closeSettled();
      this.describeActiveEditor();
    });
  }

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor(() => this.describeActiveEditor()),
      vscode.window.tabGroups.onDidChangeTabs(() => {
        // An accept leaves the diff's real files unsaved for a moment, and it cannot close until they are saved.
        void this.closeSettled();
        this.describeActiveEditor();
      }),
    );
  }

  /** The proposal that the user is looking at. A pipeline's came unasked, so it counts only once its diff is open. */
  get active(): Proposal | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    if (isMultiFile(vscode.window.tabGroups.activeTabGroup.activeTab)) return this.inTheActiveDiff;
    return (
      this.inTheActiveDiff ?? (uri && this.proposals.touching(uri).find(({ proposal }) => !proposal.pipeline)?.proposal)
    );
  }

  /** The proposals that a key pressed in this file may mean: that of the open diff, or else the user's own first. */
  inView(uri: vscode.Uri): FileInProposal[] {
    const all = this.proposals.touching(uri);
    const shown = all.filter(({ proposal }) => proposal === this.inTheActiveDiff);
    const own = all.filter(({ proposal }) => !proposal.pipeline);
    return [shown, own].find((each) => each.length) ?? all;
  }

  private get inTheActiveDiff(): Proposal | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (isMultiFile(tab)) return this.proposals.of(this.multiFileSession ?? "");
    if (tab?.input instanceof vscode.TabInputTextDiff && tab.input.modified.scheme === PROPOSED)
      return this.proposals.touching(tab.input.modified)[0]?.proposal;
    return undefined;
  }

  /** A multi-file diff cannot grow, so it may lack a file that a later turn added. */
  activeOmitsFiles(proposal: Proposal): boolean {
    const isActive = isMultiFile(vscode.window.tabGroups.activeTabGroup.activeTab) && proposal === this.active;
    return isActive && proposal.files.some(({ uri }) => !this.multiFileUris.includes(uri));
  }

  async open(proposal: Proposal, file = proposal.files.length === 1 ? proposal.files[0] : undefined): Promise<void> {
    if (file) return openOneFile(proposal, file, true);
    await vscode.window.tabGroups.close(allTabs().filter(isMultiFile), true);
    this.multiFileSession = proposal.sessionId;
    this.multiFileUris = proposal.files.map(({ uri }) => uri);
    const rows = proposal.files.map(async (each) => [
      vscode.Uri.parse(each.uri),
      await leftSide(each),
      proposedUri(proposal, each),
    ]);
    await vscode.commands.executeCommand("vscode.changes", TITLE, await Promise.all(rows));
    // A conflict is on neither side, so that diff folds it away as unchanged lines.
    const inConflict = proposal.files.find(({ hunks }) => hunks.some((hunk) => hunk.conflict));
    if (inConflict) await openOneFile(proposal, inConflict, false);
  }

  private async closeSettled(): Promise<void> {
    const isSettled = (tab: vscode.Tab) =>
      tab.input instanceof vscode.TabInputTextDiff
        ? tab.input.modified.scheme === PROPOSED && !this.proposals.touching(tab.input.modified).length
        : isMultiFile(tab) && !this.proposals.of(this.multiFileSession ?? "");
    const settled = allTabs().filter((tab) => isSettled(tab) && !tab.isDirty);
    if (settled.length) await vscode.window.tabGroups.close(settled, true);
  }

  private describeActiveEditor(): void {
    const uri = vscode.window.activeTextEditor?.document.uri;
    setContext("fileHasProposal", uri !== undefined && this.proposals.touching(uri).length > 0);
    setContext("proposalInView", this.active !== undefined);
    setContext("reviewingAll", isMultiFile(vscode.window.tabGroups.activeTabGroup.activeTab));
  }
}

/** It opens at the first conflict, or else at the first hunk. A `preview` takes the place of the last one. */
async function openOneFile(proposal: Proposal, file: ProposedFile, preview: boolean): Promise<void> {
  const right = proposedUri(proposal, file);
  const placed = placeHunks(file, right);
  const line = (placed.find(({ hunk }) => hunk.conflict) ?? placed[0])?.start ?? 0;
  const title = `${path.basename(file.newPath ?? file.path)} (proposed)`;
  const options = { selection: new vscode.Range(line, 0, line, 0), preview };
  await vscode.commands.executeCommand("vscode.diff", await leftSide(file), right, title, options);
}

function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

function isMultiFile(tab: vscode.Tab | undefined): boolean {
  return tab !== undefined && tab.label.startsWith(TITLE) && !(tab.input instanceof vscode.TabInputText);
}

/** The real file where there is one, so that the diff follows what the user types. */
function leftSide(file: ProposedFile): Thenable<vscode.Uri> {
  const uri = vscode.Uri.parse(file.uri);
  return vscode.workspace.fs.stat(uri).then(
    () => uri,
    () => emptyUri(file),
  );
}
