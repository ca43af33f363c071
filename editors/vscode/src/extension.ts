import * as vscode from "vscode";
import { openInspector } from "./automation/inspector";
import { showWaiting } from "./automation/waiting";
import { Approvals } from "./chat/approvals";
import { ChatSession } from "./chat/session";
import { pickSession } from "./chat/session-picker";
import { terminalSelection } from "./chat/terminals";
import { ChatView } from "./chat/view";
import { writeCommitMessage } from "./commit-message";
import { offerHelp, openWalkthrough, tickSteps } from "./first-run";
import { InlineChat } from "./inline/inline-chat";
import { offerFixes } from "./knowledge/new-errors";
import { reported } from "./messages";
import { addHostedModel, forgetKey } from "./models/hosted";
import { Models } from "./models/models";
import { chooseModel, useEmbedded } from "./models/picker";
import { Checks } from "./review/checking";
import { reviewCommands } from "./review/commands";
import { Decisions } from "./review/decisions";
import { Diffs } from "./review/diffs";
import { showLenses } from "./review/lenses";
import { showMarks } from "./review/marks";
import { Proposals } from "./review/proposals";
import { ProposedFiles } from "./review/proposed-files";
import { Saving } from "./review/saving";
import { Server } from "./server/server";
import { Status } from "./status";
import { showStatusBar } from "./status-bar";
import { newId, Turns } from "./turns";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const { extension, extensionUri, globalState, secrets, workspaceState } = context;
  const saving = new Saving();
  const server = new Server(context, saving.applyEdit);
  const turns = new Turns(server);
  const status = new Status(server, turns);
  const models = new Models(server, turns, status, globalState);
  const proposals = new Proposals(server, status);
  const diffs = new Diffs(proposals);
  const checks = new Checks(turns);
  const decisions = new Decisions(server, turns, proposals, saving, checks, workspaceState);
  const approvals = new Approvals(server, turns);
  const session = new ChatSession(server, turns, workspaceState);
  status.follow(session);
  const sources = { server, turns, status, models, proposals, approvals, session };
  const chat = new ChatView(sources, vscode.Uri.joinPath(extensionUri, "dist"));
  const inline = new InlineChat(server, turns, proposals);

  const say = (message: string) => Promise.all([chat.open(), turns.send("turn", session.id, message)]);
  const commands: Record<string, (given: unknown) => unknown> = {
    ...reviewCommands(proposals, diffs, decisions),
    "review.undo": () => decisions.undo(session.id),
    "chat.open": () => chat.open(),
    "chat.new": () => Promise.all([session.switchTo(newId()), chat.open()]),
    "chat.sessions": async () => (await pickSession(server, session)) && chat.open(),
    "chat.attachTerminalSelection": async () => chat.open({ type: "attach", attachment: await terminalSelection() }),
    "git.review": () => say("/review-changes"),
    "git.commitMessage": () => writeCommitMessage(turns),
    "chat.toggleReasoning": () => chat.tell({ type: "toggleReasoning" }),
    "chat.showLog": () => say("/log"),
    "chat.fixTests": () => say("/fix"),
    "jobs.show": () => say("/jobs"),
    "inspector.open": () => openInspector(server),
    "turn.stop": () => turns.stop(),
    "inline.open": () => inline.open(),
    "inline.refine": (thread) => inline.refine(thread),
    "inline.retry": (thread) => inline.retry(thread),
    "inline.redo": (thread) => inline.redo(thread),
    "inline.accept": (thread) => inline.review("acceptAll", thread),
    "inline.reject": (thread) => inline.review("rejectAll", thread),
    "inline.diff": (thread) => inline.review("open", thread),
    "inline.check": (thread) => inline.review("check", thread),
    "inline.stop": (thread) => inline.stop(thread),
    "inline.close": (thread) => inline.close(thread),
    "model.choose": () => chooseModel(server, models),
    "model.useEmbedded": () => useEmbedded(server, models),
    "model.addHosted": () => addHostedModel(server, turns, models, secrets),
    "model.forgetKey": () => forgetKey(models, secrets),
    "server.install": () => server.install({ addEngine: false }),
    "server.restart": () => server.restart(),
    "server.showOutput": () => server.output.show(true),
    openSettings: () => vscode.commands.executeCommand("workbench.action.openSettings", `@ext:${extension.id}`),
    openWalkthrough: () => openWalkthrough(extension.id),
  };

  context.subscriptions.push(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`kognisant.${name}`, (given: unknown) => reported(run(given))),
    ),
    // `/undo`, and the tiers that apply without a review, edit files during a turn.
    turns.ended.event(() => reported(saving.flush())),
    new ProposedFiles(server, proposals).register(),
    diffs.register(),
    chat.register(),
    inline.register(),
    tickSteps(server, models),
    offerFixes(server, say),
    checks,
    showWaiting(proposals),
    showLenses(proposals),
    showMarks(proposals),
    showStatusBar(server, turns, status, models, approvals),
    server.output,
  );
  offerHelp(server, globalState);
  stopServer = () => server.stop();
  void server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return stopServer?.();
}
