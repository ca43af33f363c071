import * as vscode from "vscode";
import { notify } from "../messages";
import type { Proposal } from "../protocol";
import { type Decisions, saveEdit } from "./decisions";
import type { Diffs } from "./diffs";
import { distanceTo, placeHunks } from "./placement";
import type { Proposals } from "./proposals";
import { isTarget, type Target } from "./target";
import { PROPOSED } from "./uris";

/** A button passes its target. From a key or the palette, the target is where the user is. */
export function reviewCommands(proposals: Proposals, diffs: Diffs, decisions: Decisions) {
  async function oneOf(choices: Proposal[]): Promise<Target | undefined> {
    if (!choices.length) throw new Error("No proposal is pending.");
    const rows = choices.map(({ id, line, pipeline }) => ({ label: line, description: pipeline ?? "", id }));
    const row =
      rows.length === 1 ? rows[0] : await vscode.window.showQuickPick(rows, { placeHolder: "Which proposal?" });
    return row && { proposalId: row.id };
  }

  const wholeProposal = () => oneOf(diffs.active ? [diffs.active] : proposals.all);

  function atCursor(given: unknown): Target {
    const editor = vscode.window.activeTextEditor;
    // A title button passes its own editor's address, and that editor may not be the active one.
    const uri = given instanceof vscode.Uri ? given : editor?.document.uri;
    const line = editor?.selection.active.line ?? 0;
    const hunks = uri
      ? diffs.inView(uri).flatMap((found) => placeHunks(found.file, uri).map((at) => ({ ...found, at })))
      : [];
    const [nearest, ...others] = hunks.sort((one, other) => distanceTo(one.at, line) - distanceTo(other.at, line));
    if (!nearest) throw new Error("Nothing is proposed for this file.");
    const isAsNear = ({ proposal, at }: typeof nearest) =>
      proposal !== nearest.proposal && distanceTo(at, line) === distanceTo(nearest.at, line);
    if (others.some(isAsNear))
      throw new Error("Two proposals change these lines. Open the review of the one you mean.");
    return { proposalId: nearest.proposal.id, uri: nearest.file.uri, hunkId: nearest.at.hunk.id };
  }

  /** Saving an edit of the proposed side makes new hunks, so that comes before the choice among them. */
  async function hunkAtCursor(given: unknown): Promise<Target> {
    const document = vscode.window.activeTextEditor?.document;
    if (document?.uri.scheme === PROPOSED) await saveEdit(document);
    return atCursor(given);
  }

  const thisFile = (given: unknown): Target => ({ ...atCursor(given), hunkId: undefined });

  function on(
    locate: (given: unknown) => Target | Promise<Target | undefined>,
    act: (target: Target) => Promise<void>,
  ) {
    return async (given?: unknown) => {
      const target = isTarget(given) ? given : await locate(given);
      if (target) await act(target);
    };
  }

  const accept = (target: Target) => decisions.accept(target);
  const reject = (target: Target) => decisions.reject(target);
  const open = (target: Target) => {
    const proposal = decisions.find(target);
    return diffs.open(
      proposal,
      proposal.files.find((file) => file.uri === target.uri),
    );
  };
  return {
    "review.open": on(wholeProposal, open),
    "review.openWaiting": on(() => oneOf(proposals.fromPipelines), open),
    "review.check": on(wholeProposal, (target) => decisions.check(target)),
    "review.acceptAll": on(wholeProposal, async (target) => {
      const proposal = decisions.find(target);
      if (!diffs.activeOmitsFiles(proposal)) return accept(target);
      await diffs.open(proposal);
      notify("info", "The proposal has more files now. Look at them, then accept again.");
    }),
    "review.rejectAll": on(wholeProposal, reject),
    "review.acceptFile": on(thisFile, accept),
    "review.rejectFile": on(thisFile, reject),
    "review.acceptHunk": on(hunkAtCursor, accept),
    "review.rejectHunk": on(hunkAtCursor, reject),
    "review.reviseHunk": on(hunkAtCursor, (target) => decisions.revise(target)),
    "review.redoHunk": on(hunkAtCursor, (target) => decisions.redo(target)),
  };
}
