import * as vscode from "vscode";
import type { ModelChoice, ProviderChoice } from "../protocol";
import type { Server } from "../server/server";
import type { Status } from "../status";
import { newId, type Turns } from "../turns";

const PICKED = "pickedModel";

/** The pool, and the model that the user picked from it, which outlasts the server's process. */
export class Models {
  readonly changed = new vscode.EventEmitter<void>();
  /** Undefined until the server has looked. */
  choices: ModelChoice[] | undefined;
  providers: ProviderChoice[] = [];

  constructor(
    private readonly server: Server,
    private readonly turns: Turns,
    private readonly status: Status,
    private readonly memory: vscode.Memento,
  ) {
    server.stateChanged.event(({ kind }) => kind === "running" && this.restorePick().catch(server.log));
    server.configured.event((changes) => {
      if ("model" in changes || "models" in changes) void memory.update(PICKED, undefined);
      if ("model" in changes || "models" in changes || "discover" in changes || "agents" in changes)
        this.search().catch(server.log);
    });
    turns.ended.event(({ result }) => {
      if (result.command === "model" || this.hasOne === false) this.search().catch(server.log);
    });
  }

  /** Undefined until the server has looked. An outside agent that is merely installed does not count. */
  get hasOne(): boolean | undefined {
    return this.choices?.some((choice) => choice.isCurrent);
  }

  get currentName(): string | undefined {
    const current = this.choices?.find((choice) => choice.isCurrent);
    return this.status.latest?.model ?? current?.name;
  }

  async search(): Promise<ModelChoice[]> {
    const { models, providers } = await this.server.request("kognisant/models", {});
    this.choices = models;
    this.providers = providers;
    this.changed.fire();
    return models;
  }

  async use(name: string): Promise<void> {
    const { status } = await this.turns.send("turn", newId(), `/model ${name}`);
    if (status === "completed") await this.memory.update(PICKED, name);
  }

  private async restorePick(): Promise<void> {
    const picked = (await this.search()).find((choice) => choice.name === this.memory.get(PICKED));
    if (picked && !picked.isCurrent) await this.use(picked.name);
  }
}
