import * as vscode from "vscode";
import { notify } from "../messages";
import type { DecideParams, Proposal } from "../protocol";
import type { Server } from "../server/server";
import type { Turns } from "../turns";
import type { Checks } from "./checking";
import type { Proposals } from "./proposals";
import type { Saving } from "./saving";
import type { Target } from "./target";
import { openDocument, proposedUri } from "./uris";

const LAST_ACCEPTED = "lastAcceptedSession";
const OUTDATED = "That proposal has changed since, so nothing was done. Look at it again.";

export class Decisions {
  constructor(
    private readonly server: Server,
    private readonly turns: Turns,
    private readonly proposals: Proposals,
    private readonly saving: Saving,
    private readonly checks: Checks,
    private readonly memory: vscode.Memento,
  ) {}

  async accept(target: Target): Promise<void> {
    const proposal = await this.withUsersEdits(target);
    try {
      const params = { ...paramsFor(proposal, target), warns: true };
      const { applied, conflicts } = await this.server.request("kognisant/apply", params);
      if (applied.length) await this.memory.update(LAST_ACCEPTED, proposal.sessionId);
      if (conflicts.length) {
        const left = conflicts.length === 1 ? "1 hunk was" : `${conflicts.length} hunks were`;
        notify("warning", `${left} not applied. Redo or reject what is left in the review.`);
      }
    } finally {
      await this.saving.flush();
    }
  }

  async reject(target: Target): Promise<void> {
    // Their edits go in first and are rejected with the rest, which leaves no unsaved diff behind.
    await this.server.request("kognisant/reject", paramsFor(await this.withUsersEdits(target), target));
  }

  async revise(target: Target): Promise<void> {
    const comment = await vscode.window.showInputBox({
      title: "Revise this hunk",
      prompt: "What should be different?",
    });
    if (comment?.trim()) await this.redo(target, comment);
  }

  async redo(target: Target, comment?: string): Promise<void> {
    if (target.hunkId) await this.turns.revise(this.find(target), target.hunkId, comment);
  }

  async check(target: Target): Promise<void> {
    const { sessionId } = await this.withUsersEdits(target);
    await this.checks.run(sessionId);
  }

  async undo(fallbackSession: string): Promise<void> {
    const { text } = await this.turns.send("turn", this.memory.get(LAST_ACCEPTED, fallbackSession), "/undo");
    if (text) notify("info", text);
  }

  find(target: Target): Proposal {
    const proposal = this.proposals.all.find(({ id }) => id === target.proposalId);
    if (!proposal) throw new Error(OUTDATED);
    return proposal;
  }

  /** Saves what the user typed on the proposed side, which gives the proposal a new id. */
  private async withUsersEdits(target: Target): Promise<Proposal> {
    const shown = this.find(target);
    const files = shown.files.filter((file) => target.uri === undefined || file.uri === target.uri);
    const edited = files.map((file) => openDocument(proposedUri(shown, file))).filter((document) => document?.isDirty);
    for (const document of edited) await saveEdit(document);
    const proposal = this.proposals.of(shown.sessionId);
    if (!proposal || (edited.length && target.hunkId)) throw new Error(OUTDATED);
    return proposal;
  }
}

export async function saveEdit(proposedSide: vscode.TextDocument | undefined): Promise<void> {
  if (proposedSide?.isDirty && !(await proposedSide.save()))
    throw new Error("Your edit of the proposed text could not be saved.");
}

function paramsFor(proposal: Proposal, { uri, hunkId }: Target): DecideParams {
  if (hunkId) return { proposalId: proposal.id, hunkIds: [hunkId] };
  const hunks = proposal.files.filter((file) => file.uri === uri).flatMap((file) => file.hunks);
  return { proposalId: proposal.id, hunkIds: uri === undefined ? null : hunks.map((hunk) => hunk.id) };
}
