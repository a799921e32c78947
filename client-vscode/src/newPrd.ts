import * as vscode from "vscode";
import { l10n, language } from "./l10n";

/** Starts a PRD from the snippet. It is saved first, because features are written beside it. */
export async function newPrd(): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const uri = await vscode.window.showSaveDialog({
    title: l10n.t("Where should the new PRD go?"),
    defaultUri: folder && vscode.Uri.joinPath(folder, "new-prd.md"),
    filters: { Markdown: ["md"] },
  });
  if (uri === undefined) return;
  const edit = new vscode.WorkspaceEdit();
  edit.createFile(uri, { ignoreIfExists: true });
  await vscode.workspace.applyEdit(edit);
  await vscode.window.showTextDocument(uri, { preview: false });
  const name = language() === "vi" ? "PRD (tiếng Việt)" : "PRD";
  await vscode.commands.executeCommand("editor.action.insertSnippet", { langId: "markdown", name });
}
