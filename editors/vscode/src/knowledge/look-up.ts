import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import { sentenceOf } from "../messages";
import type * as wire from "../protocol";
import { diagnostics } from "./diagnostics";
import { stepsOf } from "./rename";

export const ABILITIES: wire.LookUp["ability"][] = ["diagnostics", "definition", "references", "symbols", "rename"];

const START_MS = 10_000;
const POLL_MS = 200;
const HAS_LOCALS = [vscode.SymbolKind.Function, vscode.SymbolKind.Method, vscode.SymbolKind.Constructor];
/** The languages whose extension has had its time to start. */
const awaited = new Set<string>();

/** Asks the user's other language servers, and applies nothing. Our server decides how long is too long. */
export async function lookUp(question: wire.LookUp): Promise<wire.LookedUp> {
  if (question.ability === "diagnostics" || !question.uri) return diagnostics();
  try {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(question.uri));
    const symbols = await symbolsOnceStarted(document);
    const answer =
      question.ability === "symbols" ? { findings: outline(document.uri, symbols) } : await ask(document.uri, question);
    // No API says whether a file has a language server, but one that has neither symbols nor answers has none.
    const isServed = symbols.length || answer.findings?.length || answer.steps?.length;
    return { ...answer, outcome: isServed ? "answered" : "noServer" };
  } catch (error) {
    return { outcome: "declined", reason: sentenceOf(error) };
  }
}

async function ask(uri: vscode.Uri, question: wire.LookUp): Promise<Pick<wire.LookedUp, "findings" | "steps">> {
  const at = new vscode.Position(question.position?.line ?? 0, question.position?.character ?? 0);
  // While its project loads, TypeScript answers the others from the open files alone. This one waits for it.
  await provided("TypeDefinition", uri, at).then(undefined, () => undefined);
  if (question.ability === "rename") {
    const edit = await provided<vscode.WorkspaceEdit>("DocumentRename", uri, at, question.newName);
    return { steps: edit ? stepsOf(edit) : [] };
  }
  const provider = question.ability === "definition" ? "Definition" : "Reference";
  const places = (await provided<(vscode.Location | vscode.LocationLink)[]>(provider, uri, at)) ?? [];
  return {
    findings: places.map((place) =>
      "targetUri" in place
        ? { uri: place.targetUri.toString(), line: (place.targetSelectionRange ?? place.targetRange).start.line }
        : { uri: place.uri.toString(), line: place.range.start.line },
    ),
  };
}

/** Opening a language's first file starts its extension, which registers its providers some time later. */
async function symbolsOnceStarted({ uri, languageId }: vscode.TextDocument): Promise<vscode.DocumentSymbol[]> {
  const starting = vscode.extensions.all.filter(({ packageJSON }) =>
    (packageJSON as { activationEvents?: string[] }).activationEvents?.includes(`onLanguage:${languageId}`),
  );
  await Promise.allSettled(starting.map(async (extension): Promise<unknown> => extension.activate()));
  const deadline = awaited.has(languageId) ? 0 : Date.now() + START_MS;
  for (;;) {
    const symbols = (await provided<vscode.DocumentSymbol[]>("DocumentSymbol", uri)) ?? [];
    if (symbols.length || Date.now() > deadline) {
      awaited.add(languageId);
      return symbols;
    }
    await pause(POLL_MS);
  }
}

function outline(uri: vscode.Uri, symbols: vscode.DocumentSymbol[]): wire.Finding[] {
  return symbols.flatMap(({ selectionRange, kind, children }) => [
    { uri: uri.toString(), line: selectionRange.start.line },
    ...outline(uri, HAS_LOCALS.includes(kind) ? [] : children),
  ]);
}

function provided<T>(provider: string, ...given: unknown[]): Thenable<T | undefined> {
  return vscode.commands.executeCommand<T | undefined>(`vscode.execute${provider}Provider`, ...given);
}
