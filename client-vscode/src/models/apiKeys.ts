/** Stores API keys, decides where requests go, and keeps each key from every address but its own. */

import * as vscode from "vscode";
import { textSetting } from "../editor/settings";
import { l10n, withoutLinks } from "../editor/text";
import type { Access } from "../server/protocol";

export const ANTHROPIC = "https://api.anthropic.com";
const BY_ADDRESS = "uclens.apiKeys";
const WITHOUT_ADDRESS = "uclens.apiKey";

export interface Surroundings {
  /** `uclens.provider`. */
  provider: string | null;
  /** `uclens.apiBaseUrl`. */
  baseUrl: string | null;
  /** The server inherits it. */
  environment: Record<string, string | undefined>;
}

export interface Keys {
  byAddress: Map<string, string>;
  /** As uclens 0.1 stored it. */
  withoutAddress: string | undefined;
}

/** The cloud that serves Claude, if it is not Anthropic. */
export function cloudOf({ provider, environment }: Surroundings): string | undefined {
  const name = (provider ?? environment.UCLENS_PROVIDER)?.trim().toLowerCase();
  return name && name !== "anthropic" ? name : undefined;
}

export function addressOf({ baseUrl, environment }: Surroundings): string {
  const address = baseUrl ?? (environment.ANTHROPIC_BASE_URL?.trim() || ANTHROPIC);
  return (URL.canParse(address) ? new URL(address).href : address).replace(/\/+$/, "");
}

export function accessOf(surroundings: Surroundings, keys: Keys): Access {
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
  const apiKey = keys.byAddress.get(address);
  if (apiKey) return { ...none, address, apiKey, baseUrl: address };
  const keyWithoutAddress = keys.withoutAddress !== undefined;
  const isTheEnvironments = address === addressOf({ ...surroundings, baseUrl: null });
  return {
    ...none,
    address,
    baseUrl: surroundings.baseUrl && address,
    withoutEnvironmentKey: keyWithoutAddress || !isTheEnvironments,
    keyForAnotherAddress: keys.byAddress.size > 0,
    keyWithoutAddress,
  };
}

/** A remote window may have lost its own address, which only the user's settings can hold now. */
export function isPlainlyForAnthropic(key: string, surroundings: Surroundings, isRemote: boolean): boolean {
  return key.startsWith("sk-ant-") && addressOf(surroundings) === ANTHROPIC && !isRemote;
}

/** The API keys, each with its address. They live in the editor's secret store and in no settings file. */
export class ApiKey {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async access(): Promise<Access> {
    const now = surroundings();
    const { withoutAddress } = await this.keys();
    if (withoutAddress && isPlainlyForAnthropic(withoutAddress, now, vscode.env.remoteName !== undefined))
      await this.store(ANTHROPIC, withoutAddress);
    return accessOf(now, await this.keys());
  }

  /** Gives the key that has no address the one that the user has confirmed. */
  async keepFor(address: string): Promise<boolean> {
    const { withoutAddress } = await this.keys();
    if (withoutAddress) await this.store(address, withoutAddress);
    return true;
  }

  /** Says whether a key was stored. */
  async prompt(): Promise<boolean> {
    const cloud = cloudOf(surroundings());
    if (cloud) {
      const message = l10n.t("The provider is {0}, which uses its own credentials and no Anthropic key.", cloud);
      void vscode.window.showInformationMessage(withoutLinks(message));
      return false;
    }
    const address = addressOf(surroundings());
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
    await this.secrets.delete(BY_ADDRESS);
    await this.secrets.delete(WITHOUT_ADDRESS);
    vscode.window.setStatusBarMessage(l10n.t("uclens: API key removed"), 5000);
  }

  private async keys(): Promise<Keys> {
    const pairs = JSON.parse((await this.secrets.get(BY_ADDRESS)) ?? "[]") as [string, string][];
    return { byAddress: new Map(pairs), withoutAddress: await this.secrets.get(WITHOUT_ADDRESS) };
  }

  private async store(address: string, key: string): Promise<void> {
    const { byAddress } = await this.keys();
    await this.secrets.store(BY_ADDRESS, JSON.stringify([...byAddress.set(address, key)]));
    await this.secrets.delete(WITHOUT_ADDRESS);
  }
}

function surroundings(): Surroundings {
  return { provider: textSetting("provider"), baseUrl: textSetting("apiBaseUrl"), environment: process.env };
}
