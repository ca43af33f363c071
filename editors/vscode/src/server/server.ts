import * as vscode from "vscode";
import { ErrorCodes, ResponseError } from "vscode-languageclient/node";
import { lookUp } from "../knowledge/look-up";
import { notify, sentenceOf } from "../messages";
import type * as wire from "../protocol";
import { openDocument } from "../review/uris";
import { Client, type ClientOptions } from "./client";
import { Environment } from "./environment";
import { locateServer } from "./locate";
import { changesBetween, chosenSettings, type Settings } from "./settings";
import { describe, type ServerState } from "./state";

const MOST_CRASHES = 4;
const CRASH_MEMORY_MS = 180_000;
const LOST: number[] = [
  ErrorCodes.PendingResponseRejected,
  ErrorCodes.MessageWriteError,
  ErrorCodes.ConnectionInactive,
];
export const SERVER_LOST = "The server stopped during this turn. The session is kept: send the message again.";

/** The server's process, from finding it to restarting it, and typed messages to and from it. */
export class Server {
  readonly output = vscode.window.createOutputChannel("Kognisant", { log: true });
  readonly stateChanged = new vscode.EventEmitter<ServerState>();
  readonly configured = new vscode.EventEmitter<Settings>();
  readonly events = new vscode.EventEmitter<wire.Event>();
  readonly actionStarted = new vscode.EventEmitter<wire.TurnStarted>();
  readonly actionEnded = new vscode.EventEmitter<wire.TurnReport>();
  readonly newErrors = new vscode.EventEmitter<wire.NewErrors>();
  state: ServerState = { kind: "starting" };
  approve: (approval: wire.Approval) => Promise<wire.ApprovalResult> = () => Promise.resolve({ decision: "deny" });

  private readonly environment: Environment;
  private client: Client | undefined;
  private program: string | undefined;
  private sent: Settings = {};
  private crashes: number[] = [];
  /** Starts, stops and changes of settings run one at a time, and requests wait for them. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly applyEdit: ClientOptions["applyEdit"],
  ) {
    this.environment = new Environment(context, this.output);
    context.subscriptions.push(
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("kognisant.server.path")) void this.restart();
        else if (change.affectsConfiguration("kognisant")) void this.sendSettings();
      }),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.sendSettings()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.state.kind === "noFolder" && this.restart()),
      context.secrets.onDidChange(() => this.sendSettings()),
    );
  }

  get isPrivate(): boolean {
    return this.program === this.environment.program;
  }

  async request<M extends keyof wire.Requests>(
    method: M,
    params: wire.Requests[M]["params"],
  ): Promise<wire.Requests[M]["result"]> {
    await this.queue;
    if (!this.client) throw new Error(describe(this.state));
    try {
      return await this.client.sendRequest(method, params);
    } catch (error) {
      throw error instanceof ResponseError && LOST.includes(error.code) ? new Error(SERVER_LOST) : error;
    }
  }

  notify<M extends keyof wire.Notifications>(method: M, params: wire.Notifications[M]["params"]): void {
    // Behind the queue, or a cancel could overtake the request that it cancels.
    this.queue.then(() => this.client?.sendNotification(method, params)).catch(this.log);
  }

  restart(): Promise<void> {
    this.crashes = [];
    return this.inTurn(() => this.start());
  }

  install({ addEngine }: { addEngine: boolean }): Promise<void> {
    return this.inTurn(async () => {
      if (this.client && !addEngine) {
        notify("info", "The server is already installed, and running.");
        return;
      }
      await this.start(async () => {
        this.become({ kind: "installing" });
        await this.environment.install(addEngine);
      });
    });
  }

  sendSettings(): Promise<void> {
    return this.inTurn(async () => {
      const settings = await chosenSettings(this.context.secrets);
      const changes = changesBetween(this.sent, settings);
      if (!this.client || !Object.keys(changes).length) return;
      this.sent = settings;
      await this.client.sendNotification("workspace/didChangeConfiguration", { settings: { kognisant: changes } });
      this.configured.fire(changes);
    });
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch(this.log);
  }

  readonly log = (error: unknown): void => this.output.warn(sentenceOf(error));

  private inTurn(work: () => Promise<void>): Promise<void> {
    return (this.queue = this.queue.then(work).catch(this.log));
  }

  private async start(prepare?: () => Promise<void>): Promise<void> {
    await this.stop();
    try {
      await prepare?.();
      this.become({ kind: "starting" });
      if (!vscode.workspace.workspaceFolders?.length) {
        this.become({ kind: "noFolder" });
        return;
      }
      this.program = await locateServer(this.environment);
      if (this.program) await this.connect(this.program);
      this.become({ kind: this.program ? "running" : "missing" });
    } catch (error) {
      await this.stop();
      this.become({ kind: "failed", reason: sentenceOf(error) });
    }
  }

  private async connect(program: string): Promise<void> {
    const settings = (this.sent = await chosenSettings(this.context.secrets));
    const onClosed = () => {
      if (this.client === client) this.recover();
    };
    const client: Client = new Client({ program, settings, output: this.output, applyEdit: this.applyEdit, onClosed });
    const forward = <M extends keyof wire.ServerNotifications>(
      method: M,
      to: vscode.EventEmitter<wire.ServerNotifications[M]["params"]>,
    ) => client.onNotification(method, to.fire.bind(to));
    forward("kognisant/event", this.events);
    forward("kognisant/turnStarted", this.actionStarted);
    forward("kognisant/turnEnded", this.actionEnded);
    forward("kognisant/newErrors", this.newErrors);
    client.onRequest("kognisant/lookUp", lookUp);
    client.onRequest("kognisant/save", async ({ uris }: wire.SaveParams) => {
      await Promise.all(uris.map(async (uri) => openDocument(vscode.Uri.parse(uri))?.save()));
    });
    client.onRequest("kognisant/approve", (approval: wire.Approval) => this.approve(approval));
    await client.start().catch((cause: unknown) => {
      throw new Error(`${program} did not start; the server's output says why.`, { cause });
    });
    this.client = client;
    if (!client.speaksOurProtocol) throw new Error(`${program} is not a version that this extension can talk to.`);
  }

  private recover(): void {
    this.client = undefined;
    this.crashes = [...this.crashes.filter((time) => Date.now() - time < CRASH_MEMORY_MS), Date.now()];
    if (this.crashes.length < MOST_CRASHES) void this.inTurn(() => this.start());
    else this.become({ kind: "failed", reason: "The server keeps stopping; its output says why." });
  }

  private become(state: ServerState): void {
    this.state = state;
    this.stateChanged.fire(state);
  }
}
