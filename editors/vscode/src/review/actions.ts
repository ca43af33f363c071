import type * as vscode from "vscode";
import { evidenceOf, lookOf } from "../checks";
import type { Proposal, ProposedHunk } from "../protocol";
import type { FileInProposal } from "./proposals";
import type { Target } from "./target";

/** The last check's result, which runs it again. */
export function checkActions({ id, checks }: Proposal): vscode.Command[] {
  return checks.map((check) => {
    const { icon, label } = lookOf(check);
    return {
      title: `$(${icon}) ${label}`,
      tooltip: `Check again: ${check.command}`,
      command: "kognisant.review.check",
      arguments: [{ proposalId: id } satisfies Target],
    };
  });
}

/** Who made a hunk, if it was not an ordinary turn, and what the check says of it. Both hold untrusted text. */
export function labelsOf({ pipeline }: Proposal, hunk: ProposedHunk): string[] {
  const origin = hunk.task ? `Task: ${hunk.task}` : pipeline && `Pipeline: ${pipeline}`;
  return [evidenceOf(hunk), origin].flatMap((label) => label || []);
}

/** What can be done with a hunk, for the lens above it and the hover over it. */
export function hunkActions({ proposal, file }: FileInProposal, hunk: ProposedHunk): vscode.Command[] {
  const target: Target = { proposalId: proposal.id, uri: file.uri, hunkId: hunk.id };
  const action = (title: string, name: string) => ({ title, command: `kognisant.review.${name}`, arguments: [target] });
  const accept = { edit: "Accept", create: "Accept new file", delete: "Accept deletion", move: "Accept move" };
  const reject = action("$(discard) Reject", "rejectHunk");
  return hunk.conflict
    ? [action("$(warning) Conflict: redo on your text", "redoHunk"), reject]
    : [action(`$(check) ${accept[hunk.change]}`, "acceptHunk"), reject, action("$(comment) Revise…", "reviseHunk")];
}
