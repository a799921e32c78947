/** Keeps a refused rename from going on to Markdown's own, which would replace the whole heading. */

import * as vscode from "vscode";
import { MessageType } from "vscode-languageclient/node";
import { tell } from "../editor/messages";
import { l10n } from "../editor/text";
import { messageOf } from "../setup/machine";

/**
 * Gives the server's edit, or else says why there is none and gives an empty one: VS Code asks the next
 * provider after an error or no answer. `synchronised` selects the documents whose unsaved text the server has.
 */
export async function renameOrExplain(
  rename: () => vscode.ProviderResult<vscode.WorkspaceEdit>,
  synchronised: vscode.DocumentSelector,
): Promise<vscode.WorkspaceEdit> {
  try {
    const edit = (await rename()) ?? new vscode.WorkspaceEdit();
    // Its lines were worked out from the disk, and would land on others.
    const unsaved = vscode.workspace.textDocuments.find(
      (document) => document.isDirty && edit.has(document.uri) && !vscode.languages.match(synchronised, document),
    );
    if (unsaved === undefined) return edit;
    explain(l10n.t("{0} has unsaved edits; save it first", vscode.workspace.asRelativePath(unsaved.uri)));
  } catch (error) {
    if (!(error instanceof vscode.CancellationError)) explain(messageOf(error));
  }
  return new vscode.WorkspaceEdit();
}

function explain(cause: string): void {
  void tell({ type: MessageType.Error, message: l10n.t("Nothing was renamed: {0}", cause) });
}
