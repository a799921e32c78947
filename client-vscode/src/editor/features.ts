import * as vscode from "vscode";

export function isFeature(uri: vscode.Uri): boolean {
  return uri.path.endsWith(".feature");
}

/**
 * Colours the features that no other extension has claimed. Declaring `.feature` in the manifest would
 * take those files away from a Cucumber extension.
 */
export function colourPlainFeatures(): vscode.Disposable {
  // Once for each document, so that a user who then picks Plain Text keeps it.
  const offered = new WeakSet<vscode.TextDocument>();
  const colour = (document: vscode.TextDocument) => {
    if (!isFeature(document.uri) || offered.has(document)) return;
    offered.add(document);
    if (document.languageId === "plaintext") void vscode.languages.setTextDocumentLanguage(document, "uclens-gherkin");
  };
  vscode.workspace.textDocuments.forEach(colour);
  return vscode.workspace.onDidOpenTextDocument(colour);
}
