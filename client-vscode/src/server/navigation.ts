/** Adapts Rename and Go to Definition where the language client's own handling falls short. */

import * as vscode from "vscode";
import { DefinitionRequest, MessageType } from "vscode-languageclient/node";
import { tell } from "../editor/messages";
import { l10n } from "../editor/text";
import { mayHaveTag } from "../grammar";
import { messageOf } from "../setup/machine";
import type { Server } from "./server";

/**
 * The documents that get all of the server's features. Features are selected by name, because their language id
 * depends on which other extensions are installed. The server registers for source files itself, and only for their
 * text and quick fixes.
 */
export const DOCUMENTS = [
  { scheme: "file", language: "markdown" },
  { scheme: "file", pattern: "**/*.feature" },
  { scheme: "file", pattern: "**/*.tsv" },
];

/**
 * Returns the server's edit, or else says why there is none and returns an empty one. After an error or no
 * answer, VS Code would go on to Markdown's own rename, which replaces the whole heading.
 */
export async function renameOrExplain(
  rename: () => vscode.ProviderResult<vscode.WorkspaceEdit>,
): Promise<vscode.WorkspaceEdit> {
  try {
    const edit = (await rename()) ?? new vscode.WorkspaceEdit();
    // The server may have read such a file from the disk, and then its edit would land on the wrong lines.
    const unsaved = vscode.workspace.textDocuments.find(
      (document) => document.isDirty && edit.has(document.uri) && !vscode.languages.match(DOCUMENTS, document),
    );
    if (unsaved === undefined) return edit;
    explain(l10n.t("{0} has unsaved edits; save it first", vscode.workspace.asRelativePath(unsaved.uri)));
  } catch (error) {
    if (!(error instanceof vscode.CancellationError)) explain(messageOf(error));
  }
  return new vscode.WorkspaceEdit();
}

function explain(cause: string): void {
  tell({ type: MessageType.Error, message: l10n.t("Nothing was renamed: {0}", cause) });
}

/**
 * Provides Go to Definition on tags such as `@trace.implements=…`, in any language. The server is asked only about
 * lines that may have a tag.
 */
export function definitionsInTaggedCode(server: Server): vscode.Disposable {
  return vscode.languages.registerDefinitionProvider(
    { scheme: "file" },
    {
      async provideDefinition(document, position, token) {
        const client = server.running;
        if (!client || vscode.languages.match(DOCUMENTS, document)) return undefined;
        if (!mayHaveTag(document.lineAt(position).text)) return undefined;
        const params = client.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
        const found = await client.sendRequest(DefinitionRequest.type, params, token);
        return client.protocol2CodeConverter.asDefinitionResult(found, token);
      },
    },
  );
}
