/** Upgrades what earlier releases stored. No other file of the extension knows an old format. */

import * as vscode from "vscode";
import { ANTHROPIC, ApiKeys, addressOf, currentSurroundings } from "./models/apiKeys";
import type { Access } from "./server/protocol";

/** The secret in which the first release kept its one API key, with no address. */
const KEY_WITHOUT_ADDRESS = "uclens.apiKey";

/**
 * The API keys, together with the upgrade of the first release's key. That upgrade cannot simply run at
 * start-up: the key may be a gateway's, so it is sent nowhere until its address is plain or the user confirms one.
 */
export class UpgradingApiKeys extends ApiKeys {
  /** Upgrades the old key if that needs no question. Otherwise, if a key is needed, has the server ask about it. */
  override async access(): Promise<Access> {
    const oldKey = await this.secrets.get(KEY_WITHOUT_ADDRESS);
    if (oldKey === undefined) return super.access();
    if (isPlainlyForAnthropic(oldKey)) {
      await this.store(ANTHROPIC, oldKey);
      return super.access();
    }
    const access = await super.access();
    const needsKey = access.address !== null && access.apiKey === null;
    // The old key may be the one that the user means, so the environment's must not be used in its place.
    return needsKey ? { ...access, keyWithoutAddress: true, withoutEnvironmentKey: true } : access;
  }

  /** Stores the old key under the address that the user has confirmed. Returning true makes the server try again. */
  async keepFor(address: string): Promise<boolean> {
    const oldKey = await this.secrets.get(KEY_WITHOUT_ADDRESS);
    if (oldKey) await this.store(address, oldKey);
    return true;
  }

  override async clear(): Promise<void> {
    await this.secrets.delete(KEY_WITHOUT_ADDRESS);
    await super.clear();
  }

  /** Stores a key, which replaces the old one. The old one is deleted last, so that a failed write loses nothing. */
  protected override async store(address: string, key: string): Promise<void> {
    await super.store(address, key);
    await this.secrets.delete(KEY_WITHOUT_ADDRESS);
  }
}

/**
 * Tells whether a key is Anthropic's own, and requests go to Anthropic. A remote window is always in doubt: it may
 * have had an address in its remote settings, which are no longer read.
 */
function isPlainlyForAnthropic(key: string): boolean {
  const isLocal = vscode.env.remoteName === undefined;
  return isLocal && key.startsWith("sk-ant-") && addressOf(currentSurroundings()) === ANTHROPIC;
}
