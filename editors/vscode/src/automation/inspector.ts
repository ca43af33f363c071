import * as vscode from "vscode";
import type { Server } from "../server/server";

export async function openInspector(server: Server): Promise<void> {
  const { url } = await server.request("kognisant/inspector", {});
  await vscode.env.openExternal(vscode.Uri.parse(url));
}
