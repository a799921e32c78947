/** Reads the user's `uclens.*` settings. A settings file can hold any JSON, so each value is checked. */

import * as vscode from "vscode";

/** Returns the trimmed text of a setting, or null if it is empty or not text. */
export function textSetting(key: "apiBaseUrl" | "model" | "provider" | "serverPath"): string | null {
  const value = setting(key);
  return (typeof value === "string" && value.trim()) || null;
}

/** Returns the language that the user has chosen, or undefined for `auto`. */
export function languageSetting(): "en" | "vi" | undefined {
  const value = setting("language");
  return value === "en" || value === "vi" ? value : undefined;
}

/** Returns how many requests may run at once, or null to leave that to the server. */
export function jobsSetting(): number | null {
  const value = setting("jobs");
  return typeof value === "number" && value >= 1 ? Math.floor(value) : null;
}

function setting(key: string): unknown {
  return vscode.workspace.getConfiguration("uclens").get(key);
}
