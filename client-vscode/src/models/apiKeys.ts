/** Stores API keys, decides where requests go, and keeps each key from every address but its own. */

import * as vscode from "vscode";
import { textSetting } from "../editor/settings";
import { l10n, withoutLinks } from "../editor/text";
import type { Access } from "../server/protocol";

export const ANTHROPIC = "https://api.anthropic.com";
const SECRET = "uclens.apiKeys";

export interface Surroundings {
  /** The setting `uclens.provider`. */
  provider: string | null;
  /** The setting `uclens.apiBaseUrl`. */
  baseUrl: string | null;
  /** The editor's environment variables, which the server inherits. */
  environment: Record<string, string | undefined>;
}

/** Returns the name of the cloud that serves Claude, or undefined if Anthropic does. */
export function cloudOf({ provider, environment }: Surroundings): string | undefined {
  const name = (provider ?? environment.UCLENS_PROVIDER)?.trim().toLowerCase();
  return name && name !== "anthropic" ? name : undefined;
}

/** Returns the address of the Messages API in one spelling, so that it can name a stored key. */
export function addressOf({ baseUrl, environment }: Surroundings): string {
  const address = baseUrl ?? (environment.ANTHROPIC_BASE_URL?.trim() || ANTHROPIC);
  return (URL.canParse(address) ? new URL(address).href : address).replace(/\/+$/, "");
}

/**
 * Decides which key and address the server is given. A stored key goes only to its own address, and the
 * environment's key only to the environment's address.
 */
export function accessOf(surroundings: Surroundings, keys: Map<string, string>): Access {
  const none = {
    provider: surroundings.provider,
    apiKey: null,
    baseUrl: null,
    address: null,
    withoutEnvironmentKey: false,
    keyForAnotherAddress: false,
    keyWithoutAddress: false,
  };
  if (cloudOf(surroundings)) return none;
  const address = addressOf(surroundings);
  const apiKey = keys.get(address);
  if (apiKey) return { ...none, address, apiKey, baseUrl: address };
  const isTheEnvironments = address === addressOf({ ...surroundings, baseUrl: null });
  return {
    ...none,
    address,
    baseUrl: surroundings.baseUrl && address,
    withoutEnvironmentKey: !isTheEnvironments,
    keyForAnotherAddress: keys.size > 0,
  };
}

/** The API keys, each with its address. They live in the editor's secret store and in no settings file. */
export class ApiKeys {
  constructor(protected readonly secrets: vscode.SecretStorage) {}

  async access(): Promise<Access> {
    return accessOf(currentSurroundings(), await this.byAddress());
  }

  /** Asks the user for a key for the current address, and returns whether one was stored. */
  async prompt(): Promise<boolean> {
    const cloud = cloudOf(currentSurroundings());
    if (cloud) {
      const message = l10n.t("The provider is {0}, which uses its own credentials and no Anthropic key.", cloud);
      void vscode.window.showInformationMessage(withoutLinks(message));
      return false;
    }
    const address = addressOf(currentSurroundings());
    const typed = await vscode.window.showInputBox({
      title: l10n.t("API key for {0}", address),
      prompt: l10n.t("It is kept in the editor's secret storage, never in a file of the project."),
      password: true,
      ignoreFocusOut: true,
      validateInput: (text) =>
        /^[!-~]*$/.test(text.trim()) ? undefined : l10n.t("A key has no spaces or accents. Paste it again."),
    });
    const key = typed?.trim();
    if (!key) return false;
    await this.store(address, key);
    vscode.window.setStatusBarMessage(l10n.t("uclens: API key saved"), 5000);
    return true;
  }

  async clear(): Promise<void> {
    await this.secrets.delete(SECRET);
    vscode.window.setStatusBarMessage(l10n.t("uclens: API key removed"), 5000);
  }

  protected async store(address: string, key: string): Promise<void> {
    const keys = await this.byAddress();
    await this.secrets.store(SECRET, JSON.stringify([...keys.set(address, key)]));
  }

  private async byAddress(): Promise<Map<string, string>> {
    return new Map(JSON.parse((await this.secrets.get(SECRET)) ?? "[]") as [string, string][]);
  }
}

export function currentSurroundings(): Surroundings {
  return { provider: textSetting("provider"), baseUrl: textSetting("apiBaseUrl"), environment: process.env };
}
