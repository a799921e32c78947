import * as vscode from "vscode";

/** Null for one that is empty, or not text. */
export function textSetting(key: string): string | null {
  const value = vscode.workspace.getConfiguration("uclens").get(key);
  return (typeof value === "string" && value.trim()) || null;
}
