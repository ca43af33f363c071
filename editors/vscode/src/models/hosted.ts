import * as vscode from "vscode";
import { notify } from "../messages";
import type { ProviderChoice } from "../protocol";
import type { Server } from "../server/server";
import { isModelEntry, type ModelEntry, placeOf, secretName, userSetting } from "../server/settings";
import { newId, type Turns } from "../turns";
import type { Models } from "./models";

const STEP = { title: "Add a hosted or remote model", ignoreFocusOut: true };

interface Row extends vscode.QuickPickItem {
  provider?: ProviderChoice;
}

/** The model goes to the user's settings, and its key to SecretStorage. */
export async function addHostedModel(
  server: Server,
  turns: Turns,
  models: Models,
  secrets: vscode.SecretStorage,
): Promise<void> {
  const entry = await askForModel(models, secrets);
  if (!entry) return;
  const others = pool().filter((each) => !(isModelEntry(each) && each.name === entry.name));
  await vscode.workspace
    .getConfiguration("kognisant")
    .update("models", [entry, ...others], vscode.ConfigurationTarget.Global);
  await server.sendSettings();
  await models.use(entry.name);
  if (!entry.provider) return;
  // A wrong key or name fails this turn, and its sentence becomes a notification.
  const { status, text } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Checking the key" },
    () => turns.send("turn", newId(), "/model check"),
  );
  if (status === "completed") notify("info", text);
}

export async function forgetKey(models: Models, secrets: vscode.SecretStorage): Promise<void> {
  const inPool = pool().filter(isModelEntry).map(placeOf);
  const ofProviders = models.providers.flatMap(({ name, baseUrl }) => [name, baseUrl ?? name]);
  const stored: string[] = [];
  for (const place of new Set([...inPool, ...ofProviders])) {
    if (await secrets.get(secretName(place))) stored.push(place);
  }
  if (!stored.length) {
    notify("info", "No API key is stored.");
    return;
  }
  const place = await vscode.window.showQuickPick(stored, { placeHolder: "Forget the key for" });
  if (place) await secrets.delete(secretName(place));
}

/** Stores the key, and gives the entry for the settings. Undefined if the user gave up. */
async function askForModel(
  models: Models,
  secrets: vscode.SecretStorage,
): Promise<(ModelEntry & { name: string }) | undefined> {
  const rows = models
    .search()
    .then((): Row[] => [
      ...models.providers.map((provider) => ({ label: provider.title, description: provider.baseUrl ?? "", provider })),
      { label: "Another OpenAI-compatible server…" },
    ]);
  const row = await vscode.window.showQuickPick(rows, { ...STEP, placeHolder: "Your code will be sent to it" });
  if (!row) return undefined;
  const { provider } = row;
  const address = provider?.baseUrl ? undefined : await ask("The server's address", checkAddress);
  if (!provider?.baseUrl && !address) return undefined;
  const name = await ask(
    "The model's name, as the provider spells it",
    (text) => (text ? undefined : "Give a name."),
    provider?.defaultModel ?? "",
  );
  if (!name) return undefined;

  const entry = { provider: provider?.name, name, base_url: address };
  const secret = secretName(placeOf(entry));
  const key = await askForKey(provider, Boolean(await secrets.get(secret)));
  if (key) await secrets.store(secret, key);
  return key === undefined ? undefined : entry;
}

async function askForKey(provider: ProviderChoice | undefined, isStored: boolean): Promise<string | undefined> {
  let ifEmpty = provider ? "" : " Leave it empty for none.";
  if (isStored) ifEmpty = " Leave it empty to keep the stored one.";
  else if (provider?.hasKey) ifEmpty = ` Leave it empty to use ${provider.keyVariable}.`;
  const key = await vscode.window.showInputBox({
    ...STEP,
    prompt: `The API key, for VS Code's secret storage.${ifEmpty}`,
    password: true,
    validateInput: (text) => (text.trim() || ifEmpty ? undefined : "Paste the API key."),
  });
  return key?.trim();
}

function pool(): unknown[] {
  const entries = userSetting("models");
  return Array.isArray(entries) ? entries : [];
}

async function ask(
  prompt: string,
  check: (text: string) => string | undefined,
  value = "",
): Promise<string | undefined> {
  const validateInput = (text: string) => check(text.trim());
  return (await vscode.window.showInputBox({ ...STEP, prompt, value, validateInput }))?.trim();
}

function checkAddress(text: string): string | undefined {
  return /^https?:\/\//.test(text) && URL.canParse(text) ? undefined : "An address starts with https:// or http://.";
}
