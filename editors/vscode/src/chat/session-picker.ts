import * as vscode from "vscode";
import { reported } from "../messages";
import type { SessionInfo } from "../protocol";
import type { Server } from "../server/server";
import { newId } from "../turns";
import type { ChatSession } from "./session";

const RENAME = { iconPath: new vscode.ThemeIcon("edit"), tooltip: "Rename" };
const DELETE = { iconPath: new vscode.ThemeIcon("trash"), tooltip: "Delete" };

type Row = vscode.QuickPickItem & { session: SessionInfo };

/** Lets the user resume, rename or delete sessions, and says whether they resumed one. */
export async function pickSession(server: Server, chat: ChatSession): Promise<boolean> {
  const { sessions } = await server.request("kognisant/sessions", {});
  const picker = vscode.window.createQuickPick<Row>();
  picker.placeholder = "Resume a session";
  picker.items = sessions.map(rowOf);
  const choice = await new Promise<{ item?: Row; button?: vscode.QuickInputButton }>((resolve) => {
    picker.onDidAccept(() => resolve({ item: picker.selectedItems[0] }));
    picker.onDidTriggerItemButton(resolve);
    picker.onDidHide(() => resolve({}));
    picker.show();
  });
  picker.dispose();
  if (!choice.item) return false;
  const { session } = choice.item;
  if (!choice.button) {
    await chat.switchTo(session.id);
    return true;
  }
  await reported(choice.button === RENAME ? rename(server, session) : remove(server, chat, session));
  return pickSession(server, chat);
}

function rowOf(session: SessionInfo): Row {
  const time = new Date(session.updatedAt).toLocaleString(vscode.env.language, {
    dateStyle: "medium",
    timeStyle: "short",
  });
  const facts = [session.isRunning ? "running" : time, session.hasProposal && "proposal pending"];
  const iconPath = new vscode.ThemeIcon(session.isRunning ? "loading~spin" : session.hasProposal ? "diff" : "comment");
  return {
    session,
    label: session.title,
    description: facts.filter(Boolean).join(" · "),
    iconPath,
    buttons: [RENAME, DELETE],
  };
}

async function rename(server: Server, { id, title: value }: SessionInfo): Promise<void> {
  const title = await vscode.window.showInputBox({ prompt: "The session's new title", value });
  if (title?.trim()) await server.request("kognisant/renameSession", { sessionId: id, title });
}

async function remove(server: Server, chat: ChatSession, { id, title, hasProposal }: SessionInfo): Promise<void> {
  const question = `Delete the session “${title}”${hasProposal ? " and its pending proposal" : ""}?`;
  if (!(await vscode.window.showWarningMessage(question, { modal: true }, "Delete"))) return;
  await server.request("kognisant/deleteSession", { sessionId: id });
  if (chat.id === id) await chat.switchTo(newId());
}
