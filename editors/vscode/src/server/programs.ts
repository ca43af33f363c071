import { spawn } from "node:child_process";
import { constants } from "node:fs";
import { access, stat } from "node:fs/promises";
import { homedir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";

export const IS_WINDOWS = process.platform === "win32";

export async function isExecutable(file: string): Promise<boolean> {
  try {
    await access(file, constants.X_OK);
    return (await stat(file)).isFile();
  } catch {
    return false;
  }
}

/** Relative entries of PATH are skipped: they could name a program that the workspace brought. */
export async function findOnPath(name: string): Promise<string | undefined> {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  for (const folder of folders) {
    const file = path.join(folder, IS_WINDOWS ? `${name}.exe` : name);
    if (await isExecutable(file)) return file;
  }
  return undefined;
}

export interface Watcher {
  signal?: AbortSignal;
  onLine?: (line: string) => void;
}

/** Runs outside the workspace, and rejects with the last line of output. */
export function run(program: string, args: string[], { signal, onLine }: Watcher = {}): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, {
      cwd: homedir(),
      signal,
      windowsHide: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    let last = `${path.basename(program)} failed`;
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        if (!line.trim()) return;
        last = line.trim();
        onLine?.(last);
      });
    }
    child.on("error", reject);
    child.on("close", (status) => (status === 0 ? resolve() : reject(new Error(last))));
  });
}
