/** How a check's result looks. The extension and the chat's page both import this. */

import type { ProposedCheck } from "./protocol";

export function lookOf({ passed, line }: ProposedCheck): { state: string; icon: string; label: string } {
  const label = line.charAt(0).toUpperCase() + line.slice(1);
  if (passed === null) return { state: "outdated", icon: "history", label };
  return passed ? { state: "passed", icon: "pass", label } : { state: "failed", icon: "error", label };
}
