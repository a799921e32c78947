/** The extension's own words. `vscode.l10n` follows the display language alone, and these follow `uclens.language`. */

import * as vscode from "vscode";
import vietnamese from "../../l10n/bundle.l10n.vi.json";

let spokenByServer: string | undefined;

/** With the setting on `auto`, the server may speak the project's language, and the extension then does too. */
export function followServer(spoken: string | undefined): void {
  spokenByServer = spoken ?? spokenByServer;
}

export function language(): "en" | "vi" {
  const setting = vscode.workspace.getConfiguration("uclens").get<string>("language");
  const chosen = setting === "en" || setting === "vi" ? setting : (spokenByServer ?? vscode.env.language);
  return chosen.startsWith("vi") ? "vi" : "en";
}

export const l10n = {
  t(message: string, ...values: (string | number)[]): string {
    const catalogue: Record<string, string> = language() === "vi" ? vietnamese : {};
    return (catalogue[message] ?? message).replace(/\{(\d)\}/g, (_slot, index) => String(values[Number(index)]));
  },
};
