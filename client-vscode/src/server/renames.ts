/**
 * Lets the server keep a project whole when a rename is undone or redone. VS Code moves the files back at once,
 * and leaves their texts unsaved.
 */

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

interface Files {
  uris: string[];
}

export function followRenames(client: LanguageClient): void {
  const renamed = new Set<string>();
  /** The files whose next change may be the rename itself. */
  let awaited = new Set<string>();
  let listener: vscode.Disposable | undefined;

  const report = ({ document, contentChanges, reason }: vscode.TextDocumentChangeEvent) => {
    const uri = document.uri.toString();
    if (!renamed.has(uri) || contentChanges.length === 0) return;
    if (!awaited.delete(uri) && reason === undefined) return;
    // It fails only once the server has gone, which the client reports by itself.
    client.sendNotification("uclens/undoneOrRedone", { uri, text: document.getText() }).catch(() => undefined);
  };
  client.onNotification("uclens/renaming", (files: Files) => {
    awaited = asVsCodeSpells(files);
    for (const uri of awaited) renamed.add(uri);
    listener ??= vscode.workspace.onDidChangeTextDocument(report);
  });
  client.onRequest("uclens/save", async (files: Files) => {
    const uris = asVsCodeSpells(files);
    const unsaved = vscode.workspace.textDocuments.filter(({ uri, isDirty }) => isDirty && uris.has(uri.toString()));
    await Promise.all(unsaved.map((document) => document.save()));
    return null;
  });
  client.onDidChangeState(() => {
    listener?.dispose();
    listener = undefined;
  });
}

function asVsCodeSpells({ uris }: Files): Set<string> {
  return new Set(uris.map((uri) => vscode.Uri.parse(uri).toString()));
}
