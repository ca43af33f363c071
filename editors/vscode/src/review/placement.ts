import type * as vscode from "vscode";
import type { ProposedFile, ProposedHunk } from "../protocol";
import { PROPOSED } from "./uris";

export interface PlacedHunk {
  hunk: ProposedHunk;
  start: number;
  /** The line after its last. */
  end: number;
}

/** Where a file's hunks lie in the real file or in its proposed side, which leaves out those in conflict. */
export function placeHunks(file: ProposedFile, side: vscode.Uri): PlacedHunk[] {
  let shift = 0;
  return file.hunks.map((hunk) => {
    const start = hunk.startLine + shift;
    const length = hunk.endLine - hunk.startLine;
    if (side.scheme !== PROPOSED || hunk.conflict) return { hunk, start, end: start + length };
    shift += hunk.newLines.length - length;
    return { hunk, start, end: start + hunk.newLines.length };
  });
}

export function distanceTo({ start, end }: PlacedHunk, line: number): number {
  return Math.max(start - line, line - Math.max(start, end - 1), 0);
}
