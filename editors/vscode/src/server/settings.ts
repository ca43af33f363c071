import * as vscode from "vscode";
import { SETTING_KEYS, USER_ONLY_KEYS } from "../protocol";

export type Settings = Record<string, unknown>;

export interface ModelEntry {
  name?: string;
  provider?: string;
  base_url?: string;
}

export function userSetting(key: string): unknown {
  return vscode.workspace.getConfiguration("kognisant").inspect(key)?.globalValue;
}

/** Where a model's requests go: its address or, without one, its provider's name. */
export function placeOf(entry: ModelEntry): string {
  return entry.base_url ?? String(entry.provider).trim().toLowerCase();
}

/** A key belongs to a place, so that editing a model's address never sends the key somewhere new. */
export function secretName(place: string): string {
  return `api-key ${place}`;
}

export function isModelEntry(entry: unknown): entry is ModelEntry {
  if (typeof entry !== "object" || entry === null) return false;
  // The server reads keys in any case, and would send a provider's key to a `Base_URL` that was overlooked here.
  if (Object.keys(entry).some((key) => key !== key.toLowerCase())) return false;
  const { base_url, provider } = entry as Record<string, unknown>;
  return typeof (base_url ?? provider) === "string";
}

/** Only what the user has set: a default sent from here would override their config.toml. */
export async function chosenSettings(secrets: vscode.SecretStorage): Promise<Settings> {
  const configuration = vscode.workspace.getConfiguration("kognisant");
  const settings: Settings = { trusted: vscode.workspace.isTrusted };
  for (const key of SETTING_KEYS) {
    const workspaceCounts = vscode.workspace.isTrusted && !USER_ONLY_KEYS.includes(key);
    const value = (workspaceCounts ? configuration.inspect(key)?.workspaceValue : undefined) ?? userSetting(key);
    if (value !== undefined) settings[key] = value;
  }
  if (Array.isArray(settings.models)) {
    settings.models = await Promise.all(settings.models.map((entry) => withKey(entry, secrets)));
  }
  return settings;
}

/** What differs, with null for a key that is no longer set. */
export function changesBetween(before: Settings, after: Settings): Settings {
  const changed = Object.keys({ ...before, ...after }).filter(
    (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]),
  );
  return Object.fromEntries(changed.map((key) => [key, after[key] ?? null]));
}

async function withKey(entry: unknown, secrets: vscode.SecretStorage): Promise<unknown> {
  if (!isModelEntry(entry)) return entry;
  const key = await secrets.get(secretName(placeOf(entry)));
  return key ? { ...entry, api_key: key } : entry;
}
