import { homedir } from "node:os";
import type * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { ABILITIES } from "../knowledge/look-up";
import { PROTOCOL_VERSION } from "../protocol";
import type { Settings } from "./settings";

export interface ClientOptions {
  program: string;
  settings: Settings;
  output: vscode.LogOutputChannel;
  applyEdit: NonNullable<NonNullable<lsp.Middleware["workspace"]>["handleApplyEdit"]>;
  onClosed: () => void;
}

export class Client extends lsp.LanguageClient {
  constructor({ program, settings, output, applyEdit, onClosed }: ClientOptions) {
    super(
      "kognisant",
      "Kognisant",
      { command: program, args: ["--stdio"], options: { cwd: homedir() } },
      {
        documentSelector: [{ scheme: "file" }],
        initializationOptions: settings,
        outputChannel: output,
        revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
        middleware: { workspace: { handleApplyEdit: applyEdit } },
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
          // The library's own restart would send the settings as they were at the first start.
          closed: () => {
            onClosed();
            return { action: lsp.CloseAction.DoNotRestart, handled: true };
          },
        },
      },
    );
  }

  protected override fillInitializeParams(params: lsp.InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { kognisant: { version: PROTOCOL_VERSION, editor: ABILITIES, saves: true } };
  }

  get speaksOurProtocol(): boolean {
    const offered = this.initializeResult?.capabilities.experimental as { kognisant?: { version: number } } | undefined;
    return offered?.kognisant?.version === PROTOCOL_VERSION;
  }
}
