/** What the commands that need no PRD act on. */

import * as vscode from "vscode";
import { l10n } from "../editor/text";
import type { Target } from "../server/protocol";

export async function chosenFolder(): Promise<Target | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) return void vscode.window.showInformationMessage(l10n.t("Open a folder first."));
  const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
  return folder && { uri: folder.uri.toString() };
}

export async function chosenImport(): Promise<Target | undefined> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const chosen = await vscode.window.showOpenDialog({
    title: l10n.t("Which document?"),
    defaultUri: folder,
    filters: { [l10n.t("Word, HTML or Markdown")]: ["docx", "doc", "html", "htm", "mhtml", "md", "markdown", "txt"] },
  });
  const source = chosen?.[0];
  if (source === undefined) return undefined;
  const name = source.path.replace(/^.*\//, "").replace(/\.[^.]*$/, "");
  const output = await vscode.window.showSaveDialog({
    title: l10n.t("Where should the new PRD go?"),
    defaultUri: vscode.Uri.joinPath(folder ?? vscode.Uri.joinPath(source, ".."), `${name}-prd.md`),
    filters: { Markdown: ["md"] },
  });
  return output && { uri: source.toString(), output: output.toString() };
}

/** Of one PRD, or else of a whole folder. */
export async function chosenExport(subject: Target | undefined): Promise<Target | undefined> {
  const target = subject ?? (await chosenFolder());
  if (target === undefined) return undefined;
  const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.parse(target.uri))?.uri;
  const output = await vscode.window.showSaveDialog({
    title: l10n.t("Where should the test cases go?"),
    defaultUri: folder && vscode.Uri.joinPath(folder, "test-cases.xlsx"),
    filters: { Excel: ["xlsx"], CSV: ["csv"] },
  });
  return output && { uri: target.uri, output: output.toString() };
}
