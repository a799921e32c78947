/** Prepares text for the user: translates the extension's own words, and disarms markup in words from a PRD. */

import * as vscode from "vscode";
import vietnamese from "../../l10n/bundle.l10n.vi.json";
import { languageSetting } from "./settings";

let spokenByServer: string | undefined;

/** Adopts the language that the server speaks. With the setting on `auto`, that may be the project's language. */
export function followServer(spoken: string | undefined): void {
  spokenByServer = spoken ?? spokenByServer;
}

export function language(): "en" | "vi" {
  const chosen = languageSetting() ?? spokenByServer ?? vscode.env.language;
  return chosen.startsWith("vi") ? "vi" : "en";
}

/** Translates messages. It replaces `vscode.l10n`, which follows the display language and not `uclens.language`. */
export const l10n = {
  t(message: string, ...values: (string | number)[]): string {
    const catalogue: Record<string, string> = language() === "vi" ? vietnamese : {};
    return (catalogue[message] ?? message).replace(/\{(\d)\}/g, (_slot, index) => String(values[Number(index)]));
  },
};

/** Breaks up Markdown links, because a notification turns `[label](command:…)` into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** Breaks up `$(name)`, because the status bar and quick picks turn it into an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}
