/** The messages between the extension and the chat's page. Both sides import this. */

import type { Ending } from "../ending";
import type * as wire from "../protocol";
import type { Target } from "../review/target";
import type { ServerState } from "../server/state";

export type Entry =
  | { kind: "stored"; entry: wire.TranscriptEntry }
  | { kind: "started"; turnId: string; message: string }
  | { kind: "notice"; text: string }
  | { kind: "event"; event: wire.Event }
  | { kind: "ended"; turnId: string; result: Ending };

export interface WaitingApproval extends wire.Approval {
  id: string;
  /** The message of its turn, if that is not in the session shown. */
  elsewhere?: string;
}

export interface ProposalSummary extends Pick<
  wire.Proposal,
  "id" | "request" | "incomplete" | "checks" | "notes" | "pipeline"
> {
  files: (Pick<wire.ProposedFile, "uri" | "path" | "change" | "newPath" | "added" | "removed"> & {
    conflicts: number;
  })[];
}

/** Everything that the page shows besides the transcript. */
export interface Surroundings {
  server: ServerState;
  /** Null if none was found. Undefined while that is not known. */
  model: string | null | undefined;
  mode: wire.Status["mode"];
  isRunning: boolean;
  /** The file or lines that go with the next message. */
  focus: string | undefined;
  /** Set while the session's turn waits for an answer. */
  choices: string[] | undefined;
  costLine: string | undefined;
  approvals: WaitingApproval[];
  proposals: ProposalSummary[];
}

export type ToPage =
  | { type: "entries"; entries: Entry[]; replace: boolean }
  | { type: "surroundings"; surroundings: Surroundings }
  | { type: "completions"; text: string; completions: wire.Completions }
  | { type: "fillPrompt"; text: string }
  | { type: "attach"; attachment: wire.Attachment }
  | { type: "focusPrompt" | "toggleReasoning" };

/** All that the page may run. */
export const PAGE_COMMANDS = [
  "kognisant.model.choose",
  "kognisant.model.addHosted",
  "kognisant.model.useEmbedded",
  "kognisant.review.open",
  "kognisant.review.check",
  "kognisant.review.acceptAll",
  "kognisant.review.rejectAll",
  "kognisant.review.acceptFile",
  "kognisant.review.rejectFile",
  "kognisant.server.install",
  "kognisant.server.restart",
  "kognisant.server.showOutput",
  "kognisant.openWalkthrough",
  "vscode.openFolder",
] as const;
export type PageCommand = (typeof PAGE_COMMANDS)[number];

export type FromPage =
  | { type: "ready" | "stop" }
  | { type: "send"; text: string; withFocus: boolean; images?: wire.ImageParams[]; attachments?: wire.Attachment[] }
  | { type: "rewind"; turnId: string; fork: boolean }
  | { type: "prefill"; withFocus: boolean }
  | { type: "complete" | "copy" | "insert" | "openPlace"; text: string }
  | { type: "decide"; id: string; decision: wire.ApprovalResult["decision"] }
  | { type: "openFile"; uri: string; line: number | null }
  | { type: "command"; command: PageCommand; target?: Target };
