/** Prepares text for the user: translates the extension's own words, and disarms markup in words from a PRD. */

import * as vscode from "vscode";
import vietnamese from "../../l10n/bundle.l10n.vi.json";
import { languageSetting } from "./settings";

let spokenByServer: string | undefined;

/** With the setting on `auto`, the server may speak the project's language, and the extension then does too. */
export function followServer(spoken: string | undefined): void {
  spokenByServer = spoken ?? spokenByServer;
}

export function language(): "en" | "vi" {
  const chosen = languageSetting() ?? spokenByServer ?? vscode.env.language;
  return chosen.startsWith("vi") ? "vi" : "en";
}

export const l10n = {
  t(message: string, ...values: (string | number)[]): string {
    const catalogue: Record<string, string> = language() === "vi" ? vietnamese : {};
    return (catalogue[message] ?? message).replace(/\{(\d)\}/g, (_slot, index) => String(values[Number(index)]));
  },
};

/** A notification turns `[label](command:…)` into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** The status bar and quick picks turn `$(name)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}
