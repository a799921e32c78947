/** The New PRD command, which starts a PRD under a file name and a ticket that nothing has yet. */

import { posix } from "node:path";
import * as vscode from "vscode";
import snippets from "../../snippets/prd.json";
import { l10n, language, withoutLinks } from "../editor/text";
import { numberedTicketIn } from "../grammar";

const MOST_FILES = 2000;

/** Starts a PRD from the snippet. It is saved first, because features are written beside it. */
export async function newPrd(): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const chosen = await vscode.window.showSaveDialog({
    title: l10n.t("Where should the new PRD go?"),
    defaultUri: folder && (await freeBeside(vscode.Uri.joinPath(folder, "new-prd.md"))),
    filters: { Markdown: ["md"] },
  });
  if (chosen === undefined) return;
  const [uri, body] = await Promise.all([freeBeside(chosen), template()]);
  const edit = new vscode.WorkspaceEdit();
  edit.createFile(uri, { ignoreIfExists: true });
  await vscode.workspace.applyEdit(edit);
  const editor = await vscode.window.showTextDocument(uri, { preview: false });
  await editor.insertSnippet(new vscode.SnippetString(body));
  if (uri.path !== chosen.path) {
    const [taken, free] = [posix.basename(chosen.path), posix.basename(uri.path)];
    void vscode.window.showInformationMessage(
      withoutLinks(l10n.t("{0} is kept as it is. The new PRD is {1}.", taken, free)),
    );
  }
}

async function freeBeside(uri: vscode.Uri): Promise<vscode.Uri> {
  const beside = (name: string) => vscode.Uri.joinPath(uri, "..", name);
  return beside(await freeName(posix.basename(uri.path), (name) => hasText(beside(name))));
}

/** Tells whether a file has any text, on disk or typed and not yet saved. */
async function hasText(uri: vscode.Uri): Promise<boolean> {
  const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
  const [stat] = await Promise.allSettled([vscode.workspace.fs.stat(uri)]);
  return Boolean(open?.getText()) || (stat.status === "fulfilled" && stat.value.size > 0);
}

async function template(): Promise<string> {
  const body = snippets[language() === "vi" ? "PRD (tiếng Việt)" : "PRD"].body.join("\n");
  const ticket = freeTicket(await markdownTexts());
  return ticket === undefined ? body : body.replace("SHOP-1", ticket);
}

/** Reads the workspace's Markdown files, and also the unsaved text of those that are open. */
async function markdownTexts(): Promise<string[]> {
  const files = await vscode.workspace.findFiles("**/*.md", "**/{node_modules,.venv}/**", MOST_FILES);
  const read = await Promise.allSettled(files.map((file) => vscode.workspace.fs.readFile(file)));
  const saved = read.flatMap((file) => (file.status === "fulfilled" ? [new TextDecoder().decode(file.value)] : []));
  const open = vscode.workspace.textDocuments.filter((each) => each.isDirty && each.languageId === "markdown");
  return [...saved, ...open.map((document) => document.getText())];
}

/** Returns the first name that is free: `new-prd.md`, or else `new-prd-2.md`, and so on. */
export async function freeName(name: string, isTaken: (name: string) => Promise<boolean>): Promise<string> {
  let free = name;
  for (let number = 2; await isTaken(free); number++) free = name.replace(/(\.[^.]*)?$/, `-${number}$1`);
  return free;
}

/** Returns the ticket after the highest in these Markdown texts, among those with the commonest prefix. */
export function freeTicket(texts: string[]): string | undefined {
  const byPrefix = new Map<string, string[]>();
  for (const text of texts) {
    const { prefix, digits } = numberedTicketIn(text) ?? {};
    if (prefix && digits) byPrefix.set(prefix, [...(byPrefix.get(prefix) ?? []), digits]);
  }
  const [commonest] = [...byPrefix].sort(([, some], [, others]) => others.length - some.length);
  if (commonest === undefined) return undefined;
  const [prefix, numbers] = commonest;
  const highest = numbers.reduce((first, second) => (Number(second) > Number(first) ? second : first));
  return prefix + String(Number(highest) + 1).padStart(highest.length, "0");
}
