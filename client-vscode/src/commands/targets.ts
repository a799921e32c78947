/** Finds what a command from the palette acts on: the file in front of the user, or else their answer to a question. */

import * as vscode from "vscode";
import { l10n, withoutIcons } from "../editor/text";
import { isFeature } from "../grammar";
import type { Target } from "../server/protocol";
import type { Server } from "../server/server";

export async function activePrd(server: Server): Promise<Target | undefined> {
  const uri = vscode.window.activeTextEditor?.document.uri;
  if (uri && (await server.summary(uri))) return { uri: uri.toString() };
  const owner = uri && (await ownerOfFeature(server, uri));
  if (owner) return { uri: owner.uri };

  const prds = await server.prds();
  if (prds.length === 0) {
    // The empty view has the buttons that lead to a PRD.
    await vscode.commands.executeCommand("uclens.useCases.focus");
    return nothing(l10n.t("There is no PRD here yet."));
  }
  if (prds.length === 1) return { uri: prds[0]!.uri };
  const items = prds.map((prd) => ({
    label: withoutIcons(prd.ticket),
    description: withoutIcons(prd.title),
    uri: prd.uri,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: l10n.t("Which PRD?"),
    matchOnDescription: true,
  });
  return picked && { uri: picked.uri };
}

/** Returns the use case or the feature that the cursor is in, or else a whole PRD. */
export async function atCursor(server: Server): Promise<Target | undefined> {
  const editor = vscode.window.activeTextEditor;
  const owner = editor && (await ownerOfFeature(server, editor.document.uri));
  if (owner) return owner;
  const summary = editor && (await server.summary(editor.document.uri));
  if (!summary) return activePrd(server);
  const { line } = editor.selection.active;
  const useCase = summary.useCases.find((each) => each.lineStart <= line && line <= each.lineEnd);
  return { uri: editor.document.uri.toString(), ...(useCase && { ucId: useCase.ucId }) };
}

export async function activeUseCase(server: Server): Promise<Target | undefined> {
  const target = await atCursor(server);
  if (target === undefined || target.ucId !== undefined) return target;
  const useCases = (await server.summary(vscode.Uri.parse(target.uri)))?.useCases ?? [];
  if (useCases.length === 0) return nothing(l10n.t("This PRD has no use cases yet."));
  const items = useCases.map(({ ucId, name }) => ({
    label: withoutIcons(ucId),
    description: withoutIcons(name),
    ucId,
  }));
  const chosen = await vscode.window.showQuickPick(items, {
    placeHolder: l10n.t("Which use case?"),
    matchOnDescription: true,
  });
  return chosen && { uri: target.uri, ucId: chosen.ucId };
}

export function activeFeature(): Target | undefined {
  const uri = vscode.window.activeTextEditor?.document.uri;
  return uri && isFeature(uri) ? { uri: uri.toString() } : nothing(l10n.t("Open a feature file first."));
}

/** Returns the active feature, or else a PRD, so that a feature can be synced or tested without its PRD being open. */
export async function activeFile(server: Server): Promise<Target | undefined> {
  const uri = vscode.window.activeTextEditor?.document.uri;
  return uri && isFeature(uri) ? { uri: uri.toString() } : activePrd(server);
}

export async function chosenReports(): Promise<Target | undefined> {
  const chosen = await vscode.window.showOpenDialog({
    title: l10n.t("Which test reports or sheets?"),
    canSelectMany: true,
    filters: { [l10n.t("Test reports and sheets")]: ["xml", "json", "ndjson", "xlsx", "csv"] },
  });
  const [uri, ...uris] = (chosen ?? []).map(String);
  return uri === undefined ? undefined : { uri, uris };
}

async function ownerOfFeature(server: Server, uri: vscode.Uri): Promise<Target | undefined> {
  if (!isFeature(uri)) return undefined;
  for (const prd of await server.prds()) {
    for (const { ucId, features } of prd.useCases) {
      // Parsing evens out the spellings of one address, such as `C:` and `c%3A`.
      const feature = features.find((each) => vscode.Uri.parse(each.uri).toString() === uri.toString());
      if (feature) return { uri: prd.uri, ucId, platform: feature.platform };
    }
  }
  return undefined;
}

export async function chosenFolder(): Promise<Target | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) return nothing(l10n.t("Open a folder first."));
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

/** Asks where to export the test cases of one PRD or, with no `subject`, of a whole folder. */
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

function nothing(why: string): undefined {
  void vscode.window.showInformationMessage(why);
  return undefined;
}
