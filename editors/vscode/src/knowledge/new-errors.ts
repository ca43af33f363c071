import type * as vscode from "vscode";
import { notify, reported } from "../messages";
import type { Server } from "../server/server";

const FIX = "Fix";

/** A notification, which leaves the focus where it is. */
export function offerFixes(server: Server, send: (message: string) => Promise<unknown>): vscode.Disposable {
  return server.newErrors.event(async ({ summary, message }) => {
    if ((await notify("warning", summary, FIX)) === FIX) await reported(send(message));
  });
}
