import * as vscode from "vscode";
import { newId, type Turns } from "../turns";

/** In a session of its own, so that the address and its token stay out of the chat. */
export async function openInspector(turns: Turns): Promise<void> {
  const { text, status } = await turns.send("turn", newId(), "/inspector");
  if (status !== "completed") return;
  const address = /http:\/\/\S+/.exec(text)?.[0];
  if (!address) throw new Error(text);
  await vscode.env.openExternal(vscode.Uri.parse(address));
}
