/** How a check's result looks. The extension and the chat's page both import this. */

import type { ProposedCheck, ProposedHunk } from "./protocol";

export function lookOf({ passed, line }: ProposedCheck): { state: string; icon: string; label: string } {
  const label = line.charAt(0).toUpperCase() + line.slice(1);
  if (passed === null) return { state: "outdated", icon: "history", label };
  return passed ? { state: "passed", icon: "pass", label } : { state: "failed", icon: "error", label };
}

export function evidenceOf({ evidence }: ProposedHunk): string | undefined {
  if (!evidence) return undefined;
  return `${evidence.kind === "needed" || evidence.kind === "test_fails_without" ? "●" : "○"} ${evidence.line}`;
}
