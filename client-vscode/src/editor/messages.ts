/** The server's messages and questions. They may quote a PRD, so they are shown as plain text. */

import * as vscode from "vscode";
import { type MessageActionItem, MessageType, type ShowMessageRequestParams } from "vscode-languageclient/node";
import type { Input, Message } from "../server/protocol";
import { l10n, withoutIcons, withoutLinks } from "./text";

const MOST_BUTTONS = 3;

/** A notification without a button shows only its first few words, and trouble has more to say. */
export async function tell({ type, message, buttons = [] }: Message): Promise<void> {
  const isTrouble = type === MessageType.Error || type === MessageType.Warning;
  const report = { title: l10n.t("Show Report"), command: "uclens.showReport", argument: null };
  const chosen = await shower(type)(withoutLinks(message), ...buttons, ...(isTrouble ? [report] : []));
  if (chosen) await vscode.commands.executeCommand(chosen.command, ...(chosen.argument ? [chosen.argument] : []));
}

export async function ask({
  type,
  message,
  actions = [],
}: ShowMessageRequestParams): Promise<MessageActionItem | null> {
  if (actions.length > MOST_BUTTONS) {
    const items = actions.map((action) => ({ label: withoutIcons(action.title), action }));
    const picked = await vscode.window.showQuickPick(items, { placeHolder: message, ignoreFocusOut: true });
    return picked?.action ?? null;
  }
  const titles = actions.map((action) => action.title);
  const [question = "", ...details] = message.trim().split("\n");
  // A notification runs a list of warnings together, and cuts it short.
  const title =
    details.length > 0 && titles.length > 0
      ? await inDialog(type, question, details.join("\n").trim(), titles)
      : await shower(type)(withoutLinks(message), ...titles);
  return actions.find((action) => action.title === title) ?? null;
}

export async function typeIn({ title, prompt }: Input, token: vscode.CancellationToken): Promise<string | null> {
  const options = { title, prompt: withoutIcons(withoutLinks(prompt)), ignoreFocusOut: true };
  return (await vscode.window.showInputBox(options, token)) ?? null;
}

async function inDialog(type: MessageType, question: string, detail: string, titles: string[]) {
  // A dialog adds a Cancel of its own unless one of the buttons is that.
  const cancels = ["Cancel", "Hủy", "Huỷ"];
  const buttons = titles.map((title) => ({ title, isCloseAffordance: cancels.includes(title) }));
  return (await shower(type)(question, { modal: true, detail }, ...buttons))?.title;
}

function shower(type: MessageType): typeof vscode.window.showInformationMessage {
  if (type === MessageType.Error) return vscode.window.showErrorMessage;
  return type === MessageType.Warning ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
}
