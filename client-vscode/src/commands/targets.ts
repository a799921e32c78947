/** What a command from the palette means: the PRD, use case or feature in front of the user. */

import * as vscode from "vscode";
import { isFeature } from "../editor/features";
import { withoutIcons } from "../editor/plainText";
import { l10n } from "../editor/text";
import type { Target } from "../server/protocol";
import type { Server } from "../server/server";

export async function activePrd(server: Server): Promise<Target | undefined> {
  const uri = vscode.window.activeTextEditor?.document.uri;
  if (uri && (await server.summary(uri))) return { uri: uri.toString() };
  const owner = uri && (await ownerOfFeature(server, uri));
  if (owner) return { uri: owner.uri };

  const prds = await server.prds();
  if (prds.length === 0)
    return nothing(l10n.t("Open a PRD first: Markdown with headings like “#### SHOP-12-UC1: Pay by card”."));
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

/** The use case or the feature that the cursor is in, and else a whole PRD. */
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

/** Syncing a feature should not need its PRD to be open. */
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

function nothing(why: string): undefined {
  void vscode.window.showInformationMessage(why);
  return undefined;
}
