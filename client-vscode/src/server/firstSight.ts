import * as vscode from "vscode";
import { debounced } from "../editor/bursts";
import { CONTEXT_FILE, looksLikePrd } from "../grammar";

const PROJECT_CONTEXT = `**/${CONTEXT_FILE}`;

/**
 * Calls `seen` once, when a likely PRD is opened or a project context is found. The server starts only then, so
 * that a window with other Markdown does not pay for a process.
 */
export function onFirstSight(seen: (what: string) => void): vscode.Disposable {
  let watching = true;
  const stop = () => {
    watching = false;
    watchers.dispose();
  };
  const found = (uri: vscode.Uri) => {
    if (watching) {
      stop();
      seen(uri.fsPath);
    }
  };
  const lookAtDocuments = () => {
    const prd = vscode.workspace.textDocuments.find(
      (each) =>
        each.uri.scheme === "file" &&
        each.languageId === "markdown" &&
        looksLikePrd(vscode.workspace.asRelativePath(each.uri, false), each.getText()),
    );
    if (prd) found(prd.uri);
  };
  const lookForContext = async () => {
    const [context] = await vscode.workspace.findFiles(PROJECT_CONTEXT, "**/node_modules/**", 1);
    if (context) found(context);
  };

  const soon = debounced(lookAtDocuments, 300);
  const contexts = vscode.workspace.createFileSystemWatcher(PROJECT_CONTEXT, false, true, true);
  const watchers = vscode.Disposable.from(
    soon,
    contexts,
    contexts.onDidCreate(found),
    vscode.workspace.onDidOpenTextDocument(soon.call),
    vscode.workspace.onDidChangeTextDocument(soon.call),
    vscode.workspace.onDidChangeWorkspaceFolders(lookForContext),
  );
  lookAtDocuments();
  void lookForContext();
  return { dispose: stop };
}
