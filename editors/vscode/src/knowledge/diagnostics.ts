import * as vscode from "vscode";
import type * as wire from "../protocol";

const { Error: ERROR, Warning: WARNING } = vscode.DiagnosticSeverity;

export function diagnostics(): wire.LookedUp {
  const found = vscode.languages.getDiagnostics().flatMap(([uri, ofFile]) =>
    ofFile
      .filter(({ severity }) => severity === ERROR || severity === WARNING)
      .map(({ range, severity, message, code }): wire.Diagnostic => ({
        uri: uri.toString(),
        line: range.start.line,
        severity: severity === ERROR ? "error" : "warning",
        message,
        code: String((typeof code === "object" ? code.value : code) ?? ""),
      })),
  );
  return { outcome: "answered", diagnostics: found, checked: checked() };
}

/** Most language servers check only what has a tab, and a restored tab is not loaded until it is shown. */
function checked(): string[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const shown = new Set(
    tabs.flatMap(({ input }) => (input instanceof vscode.TabInputText ? input.uri.toString() : [])),
  );
  return vscode.workspace.textDocuments.map(({ uri }) => uri.toString()).filter((uri) => shown.has(uri));
}
