import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { pathToFileURL } from "node:url";
import * as vscode from "vscode";
import { sentenceOf, withoutLinks } from "../messages";
import { findOnPath, IS_WINDOWS, isExecutable, run, type Watcher } from "./programs";

const PYTHONS = ["python3", "python", "python3.15", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const IS_RECENT = "import sys; sys.exit(sys.version_info < (3, 11))";

interface Installed {
  wheelHash: string;
  withEngine: boolean;
}

/** The private Python environment for the wheel that the extension carries. */
export class Environment {
  readonly program: string;
  private readonly folder: string;
  private readonly carried: string;
  private readonly record: string;

  constructor(
    context: vscode.ExtensionContext,
    private readonly output: vscode.OutputChannel,
  ) {
    this.folder = path.join(context.globalStorageUri.fsPath, "environment");
    this.carried = context.asAbsolutePath("dist/server");
    this.record = path.join(this.folder, "installed.json");
    this.program = this.script("kognisant-lsp");
  }

  async state(): Promise<"missing" | "outdated" | "current"> {
    const installed = await this.installed();
    if (!installed) return "missing";
    // An upgrade of the system's Python leaves the environment's link to it dangling.
    const works = await isExecutable(this.script("python"));
    return works && installed.wheelHash === (await this.wheel()).hash ? "current" : "outdated";
  }

  async install(addEngine: boolean): Promise<void> {
    const title = addEngine ? "Installing the embedded engine" : "Installing the Kognisant server";
    const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
    await vscode.window.withProgress(options, async (progress, token) => {
      const stop = new AbortController();
      token.onCancellationRequested(() => stop.abort());
      const onLine = (line: string) => {
        this.output.appendLine(line);
        progress.report({ message: withoutLinks(line.slice(0, 80)) });
      };
      try {
        await this.fill(addEngine, { signal: stop.signal, onLine });
      } catch (error) {
        const why = stop.signal.aborted ? "was cancelled." : `failed: ${sentenceOf(error)}`;
        throw new Error(`The installation ${why}`, { cause: error });
      }
    });
  }

  private async fill(addEngine: boolean, watcher: Watcher): Promise<void> {
    const withEngine = addEngine || (await this.installed())?.withEngine === true;
    const uv = await findOnPath("uv");
    if ((await this.state()) !== "current") await this.create(uv, watcher);
    const wheel = await this.wheel();
    const python = this.script("python");
    // As a URL, since uv splits a path at its spaces.
    const constraints = pathToFileURL(path.join(this.carried, "constraints.txt")).href;
    const wanted = ["--constraint", constraints, withEngine ? `${wheel.file}[local]` : wheel.file];
    if (await isExecutable(this.script("pip"))) {
      await run(python, ["-m", "pip", "install", "--disable-pip-version-check", "--no-input", ...wanted], watcher);
    } else {
      await run(uv ?? "uv", ["pip", "install", "--python", python, ...wanted], watcher);
    }
    // Written last, so that an installation that broke off counts as none.
    await writeFile(this.record, JSON.stringify({ wheelHash: wheel.hash, withEngine } satisfies Installed));
  }

  private async create(uv: string | undefined, watcher: Watcher): Promise<void> {
    watcher.onLine?.("Making a Python environment");
    await rm(this.folder, { recursive: true, force: true });
    await mkdir(path.dirname(this.folder), { recursive: true });
    if (uv) await run(uv, ["venv", "--no-project", "--python", ">=3.11", this.folder], watcher);
    else await run(await findPython(), ["-m", "venv", this.folder], watcher);
  }

  private async installed(): Promise<Installed | undefined> {
    try {
      return JSON.parse(await readFile(this.record, "utf8")) as Installed;
    } catch {
      return undefined;
    }
  }

  private async wheel(): Promise<{ file: string; hash: string }> {
    const name = (await readdir(this.carried)).find((each) => each.endsWith(".whl"));
    if (!name) throw new Error("This build of the extension carries no server.");
    const file = path.join(this.carried, name);
    const bytes = await readFile(file);
    return { file, hash: createHash("sha256").update(bytes).digest("hex") };
  }

  private script(name: string): string {
    return IS_WINDOWS ? path.join(this.folder, "Scripts", `${name}.exe`) : path.join(this.folder, "bin", name);
  }
}

async function findPython(): Promise<string> {
  for (const name of PYTHONS) {
    const python = await findOnPath(name);
    if (
      python &&
      (await run(python, ["-c", IS_RECENT]).then(
        () => true,
        () => false,
      ))
    )
      return python;
  }
  throw new Error("it needs Python 3.11 or later, or uv, on PATH.");
}
