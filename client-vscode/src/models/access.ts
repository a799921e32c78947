/** Decides where requests go, and keeps each key from every address but its own. */

import type { Access } from "../server/protocol";

export const ANTHROPIC = "https://api.anthropic.com";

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
