/** Shows messages and asks the server's questions. They may quote a PRD, so they are shown as plain text. */

import * as vscode from "vscode";
import { type MessageActionItem, MessageType, type ShowMessageRequestParams } from "vscode-languageclient/node";
import { isCancel } from "../grammar";
import type { Choices, Input, Message } from "../server/protocol";
import { l10n, withoutIcons, withoutLinks } from "./text";

const MOST_BUTTONS = 4;
/** The characters that a notification with no button has room for. */
const ONE_LINE = 55;

/** A button of a notification. One with no command only closes it. */
interface Action {
  title: string;
  command?: string;
  arguments?: unknown[];
}

/**
 * Shows a message in the form that the server sends. An error or a warning gets a button for the report, and so does
 * a long message with no button, of which VS Code would show only the first few words.
 */
export function tell({ type, message, buttons = [] }: Message): void {
  const actions: Action[] = buttons.map(({ title, command, argument }) => ({
    title,
    command,
    arguments: argument ? [argument] : [],
  }));
  const wouldBeCut = actions.length === 0 && message.length > ONE_LINE;
  if (type === MessageType.Error || type === MessageType.Warning || wouldBeCut)
    actions.push({ title: l10n.t("Show Report"), command: "uclens.showReport" });
  offer(type, message, actions);
}

/** Shows a notification without waiting for it, and runs the command of the button that the user presses. */
export function offer(type: MessageType, message: string, actions: Action[]): void {
  void shower(type)(withoutLinks(message), ...actions).then(
    (chosen) => chosen?.command && vscode.commands.executeCommand(chosen.command, ...(chosen.arguments ?? [])),
  );
}

/** Shows an error of the extension's own, with the given buttons and then one for the log. */
export function offerLog(message: string, ...actions: Action[]): void {
  offer(MessageType.Error, message, [...actions, { title: l10n.t("Show Log"), command: "uclens.showLog" }]);
}

/**
 * Asks a question of the server's. A command waits for the answer, so it is asked in a dialog or a list, which stay
 * open and show all of the text. Only an offer, which has one button and may be ignored, is a notification.
 */
export async function ask({
  type,
  message,
  actions = [],
}: ShowMessageRequestParams): Promise<MessageActionItem | null> {
  const titles = actions.map((action) => action.title);
  const [question = "", ...details] = message.trim().split("\n");
  let title: string | null | undefined;
  if (titles.length <= 1) title = await shower(type)(withoutLinks(message), ...titles);
  else if (titles.length <= MOST_BUTTONS) title = await inDialog(type, question, details.join("\n").trim(), titles);
  else title = await pick({ question: message, items: titles.map((label) => ({ label, detail: "" })) });
  return actions.find((action) => action.title === title) ?? null;
}

/** Shows a list that stays open until it is answered, and gives the label that was picked. */
export async function pick({ question, items }: Choices, token?: vscode.CancellationToken): Promise<string | null> {
  const rows = items.map(({ label, detail }) => ({
    label: withoutIcons(label),
    ...(detail && { detail: withoutIcons(detail) }),
    answer: label,
  }));
  // A title is cut off at about 80 characters.
  const [title, ...remarks] = question.split("\n");
  const options = { title, placeHolder: remarks.join(" "), ignoreFocusOut: true, matchOnDetail: true };
  return (await vscode.window.showQuickPick(rows, options, token))?.answer ?? null;
}

export async function typeIn({ title, prompt }: Input, token: vscode.CancellationToken): Promise<string | null> {
  const options = { title, prompt: withoutIcons(withoutLinks(prompt)), ignoreFocusOut: true };
  return (await vscode.window.showInputBox(options, token)) ?? null;
}

async function inDialog(type: MessageType, question: string, detail: string, titles: string[]) {
  // A dialog adds a Cancel of its own unless one of the buttons is that.
  const buttons = titles.map((title) => ({ title, isCloseAffordance: isCancel(title) }));
  return (await shower(type)(question, { modal: true, detail }, ...buttons))?.title;
}

function shower(type: MessageType): typeof vscode.window.showInformationMessage {
  if (type === MessageType.Error) return vscode.window.showErrorMessage;
  return type === MessageType.Warning ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
}
