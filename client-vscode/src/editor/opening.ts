/** Decides how a file opens: in which column, at which line and, for a feature, with which colours. */

import * as vscode from "vscode";
import { endOfHeader, isFeature } from "../grammar";
import { linesOf } from "./folding";
import { firstScenario } from "./outline";

/** How long after it opens a feature may still be moved by its folds. */
const SETTLING_MS = 3000;
/** The lines of the first scenario that must be in view. Lenses, which are drawn last, take about two of them. */
const FIRST_STEPS = 5;

/** Opens a file. With no `selection`, a feature that is not open yet starts with its first steps in view. */
export async function show(file: vscode.Uri, selection?: vscode.Range, takeFocus = true): Promise<void> {
  const wasOpen = allTabs().some((tab) => holds(tab, file));
  const editor = await vscode.window.showTextDocument(file, {
    viewColumn: columnFor(file, takeFocus),
    preserveFocus: !takeFocus,
    preview: false,
    selection,
  });
  if (selection || wasOpen || !isFeature(file)) return;
  const title = endOfHeader(editor.document.getText());
  if (title <= 0) return;
  editor.selection = new vscode.Selection(title, 0, title, 0);
  revealFirstScenario(editor, title);
  // Folds come a moment later, and make room.
  const folding = vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor, visibleRanges }) => {
    if (textEditor !== editor || visibleRanges.length < 2) return;
    folding.dispose();
    if (editor.selection.active.line === title) revealFirstScenario(editor, title);
  });
  setTimeout(() => void folding.dispose(), SETTLING_MS);
}

/** Scrolls to a feature's title, and from there only as far as it takes to show the first scenario's steps. */
function revealFirstScenario(editor: vscode.TextEditor, title: number): void {
  // Scroll to the line before, or the title's lenses would be just out of sight.
  editor.revealRange(new vscode.Range(title - 1, 0, title, 0), vscode.TextEditorRevealType.AtTop);
  const scenario = firstScenario(linesOf(editor.document));
  if (scenario >= 0) editor.revealRange(new vscode.Range(scenario, 0, scenario + FIRST_STEPS, 0));
}

/**
 * Chooses a file's column: PRDs on one side and features on the other, so that each new file does not split the
 * window again. A file that must not take the focus stays out of the active group, where it would still get the
 * next keystrokes.
 */
function columnFor(file: vscode.Uri, takeFocus: boolean): vscode.ViewColumn {
  const active = vscode.window.tabGroups.activeTabGroup;
  const visible = vscode.window.visibleTextEditors.filter((editor) => editor.viewColumn !== undefined);
  const free = visible.filter((editor) => takeFocus || editor.viewColumn !== active.viewColumn);
  const neighbour =
    visible.find(({ document }) => document.uri.toString() === file.toString()) ??
    free.find(({ document }) => isFeature(document.uri) === isFeature(file));
  const beside = (isFeature(file) || !takeFocus) && active.tabs.length > 0;
  return neighbour?.viewColumn ?? (beside ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active);
}

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

function holds(tab: vscode.Tab, file: vscode.Uri): boolean {
  return tab.input instanceof vscode.TabInputText && tab.input.uri.toString() === file.toString();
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
