import * as vscode from "vscode";
import { setContext } from "../messages";
import type { Proposal, ProposedFile } from "../protocol";
import type { Server } from "../server/server";
import type { Status } from "../status";
import { realUri, sessionOf } from "./uris";

export interface FileInProposal {
  proposal: Proposal;
  file: ProposedFile;
}

/** The pending proposals, as the server last described them: at most one a session. */
export class Proposals {
  readonly changed = new vscode.EventEmitter<void>();
  /** The user's, then the pipelines', newest first. */
  all: Proposal[] = [];

  constructor(server: Server, status: Status) {
    status.fetched.event(({ proposals }) => this.replace(proposals));
    server.events.event((event) => {
      if (event.type === "proposalClosed") this.replace(this.all.filter(({ id }) => id !== event.proposalId));
      if (event.type !== "proposal") return;
      const earlier = this.of(event.proposal.sessionId);
      this.replace(
        earlier ? this.all.map((each) => (each === earlier ? event.proposal : each)) : [event.proposal, ...this.all],
      );
    });
  }

  get fromPipelines(): Proposal[] {
    return this.all.filter(({ pipeline }) => pipeline);
  }

  of(sessionId: string): Proposal | undefined {
    return this.all.find((proposal) => proposal.sessionId === sessionId);
  }

  /** For a proposed side, its own proposal; for a real file, every one that changes it. */
  touching(uri: vscode.Uri): FileInProposal[] {
    const sessionId = sessionOf(uri);
    const wanted = realUri(uri).toString();
    return this.all
      .filter((proposal) => sessionId === undefined || proposal.sessionId === sessionId)
      .flatMap((proposal) => proposal.files.map((file) => ({ proposal, file })))
      .filter(({ file }) => vscode.Uri.parse(file.uri).toString() === wanted);
  }

  private replace(proposals: Proposal[]): void {
    this.all = proposals.toSorted((one, other) => Number(!!one.pipeline) - Number(!!other.pipeline));
    setContext("hasProposal", proposals.length > 0);
    this.changed.fire();
  }
}
