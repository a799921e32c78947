/**
 * Dims and folds the comments of a feature that are for tools.
 *
 * VS Code's fold commands act on whichever editor has the focus, and a feature is written while the user is typing
 * elsewhere. So the comments are declared as imports, and the manifest turns on `editor.foldingImportsByDefault`
 * for Gherkin. VS Code then folds them by itself, once, in any editor.
 */

import { createHash } from "node:crypto";
import * as vscode from "vscode";
import { isFeature } from "../grammar";
import { debounced } from "./bursts";
import { type ToolComments, indentedBlocks, toolComments } from "./outline";

/** A language whose editors have no folding. An editor that has passed through it folds its imports again. */
const UNFOLDED_LANGUAGE = "uclens-gherkin-unfolded";

interface Folds {
  /** The keys of the comments that the user has unfolded. */
  unfoldedByUser: Set<string>;
  /** Whether the feature has been written anew since it was folded, which drops its folds. */
  isRewritten: boolean;
}

export class ToolCommentFolding implements vscode.FoldingRangeProvider {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeFoldingRanges = this.changes.event;
  private readonly dimmed = vscode.window.createTextEditorDecorationType({ opacity: "0.55" });
  private readonly folds = new Map<string, Folds>();
  private readonly seenFolded = new WeakMap<vscode.TextEditor, Set<string>>();
  private readonly parsed = new WeakMap<vscode.TextDocument, { version: number; comments: ToolComments[] }>();
  private readonly soon = debounced(() => this.refresh(), 100);
  private readonly subscriptions = vscode.Disposable.from(
    this.changes,
    this.dimmed,
    this.soon,
    vscode.languages.registerFoldingRangeProvider({ pattern: "**/*.feature" }, this),
    vscode.window.onDidChangeVisibleTextEditors(() => this.refresh()),
    vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => this.noteUnfolding(textEditor)),
    vscode.workspace.onDidChangeTextDocument((change) => this.changed(change)),
    vscode.workspace.onDidOpenTextDocument((document) => this.opened(document)),
  );

  /** `state` keeps a fingerprint of each feature as it was last shown, to tell one that changed while closed. */
  constructor(private readonly state: vscode.Memento) {
    vscode.workspace.textDocuments.forEach((document) => this.opened(document));
    this.refresh();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Gives the indented blocks too, because VS Code stops folding by indentation once a provider answers. */
  provideFoldingRanges(document: vscode.TextDocument): vscode.FoldingRange[] | undefined {
    const comments = this.commentsOf(document);
    if (comments.length === 0) return undefined;
    const toFold = new Set(this.toFold(document));
    const ranges = indentedBlocks(linesOf(document)).map(({ first, last }) => new vscode.FoldingRange(first, last));
    for (const run of comments.filter(({ head, last }) => head < last)) {
      const kind = toFold.has(run) ? vscode.FoldingRangeKind.Imports : vscode.FoldingRangeKind.Comment;
      ranges.push(new vscode.FoldingRange(run.head, run.last, kind));
    }
    return ranges;
  }

  /** Lists the comments that start folded: all but those that the user has unfolded, or has been taken to. */
  private toFold(document: vscode.TextDocument): ToolComments[] {
    const { unfoldedByUser } = this.foldsOf(document);
    const cursors = editorsOf(document).map((editor) => editor.selection.active.line);
    return this.commentsOf(document).filter(
      ({ head, last, key }) =>
        head < last && !unfoldedByUser.has(key) && !cursors.some((line) => head < line && line <= last),
    );
  }

  private refresh(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      if (!isFeature(document.uri)) continue;
      const ranges = this.commentsOf(document).map(({ first, last }) =>
        document.lineAt(first).range.union(document.lineAt(last).range),
      );
      editor.setDecorations(this.dimmed, ranges);
      if (!document.isDirty) void this.state.update(stateKey(document), fingerprint(document));
      if (this.foldsOf(document).isRewritten) void this.foldAgain(document);
    }
  }

  private changed({ document, contentChanges, reason }: vscode.TextDocumentChangeEvent): void {
    if (!isFeature(document.uri)) return;
    // A file that is read again from the disk arrives as one edit, from its first difference to its last.
    if (reason === undefined && contentChanges.some(({ text }) => toolComments(text.split("\n")).length > 0)) {
      this.foldsOf(document).isRewritten = true;
    }
    this.soon.call();
  }

  /** VS Code also reports a change of language as an opening, and the language decides whether imports fold. */
  private opened(document: vscode.TextDocument): void {
    if (!isFeature(document.uri)) return;
    const shown = this.state.get<string>(stateKey(document));
    if (shown && !document.isDirty && shown !== fingerprint(document)) this.foldsOf(document).isRewritten = true;
    this.changes.fire();
    this.soon.call();
  }

  private async foldAgain(document: vscode.TextDocument): Promise<void> {
    const { languageId } = document;
    if (languageId === UNFOLDED_LANGUAGE || languageId === "plaintext") return;
    this.foldsOf(document).isRewritten = false;
    for (const editor of editorsOf(document)) this.seenFolded.delete(editor);
    const isWanted = vscode.workspace.getConfiguration("editor", document).get("foldingImportsByDefault");
    if (!isWanted || document.isDirty || this.toFold(document).length === 0) return;
    await vscode.languages.setTextDocumentLanguage(document, UNFOLDED_LANGUAGE);
    await vscode.languages.setTextDocumentLanguage(document, languageId);
  }

  /** Tells from the lines in view which comments the user has unfolded, since VS Code reports no folds. */
  private noteUnfolding(editor: vscode.TextEditor): void {
    const { document, visibleRanges } = editor;
    if (!isFeature(document.uri) || this.foldsOf(document).isRewritten) return;
    const { unfoldedByUser } = this.foldsOf(document);
    const seenFolded = this.seenFolded.get(editor) ?? new Set();
    this.seenFolded.set(editor, seenFolded);
    for (const { head, last, key } of this.commentsOf(document)) {
      const index = visibleRanges.findIndex(({ start, end }) => start.line <= head && head <= end.line);
      if (head === last || index < 0) continue;
      if (visibleRanges[index]?.end.line !== head) {
        if (seenFolded.has(key)) unfoldedByUser.add(key);
      } else if (index < visibleRanges.length - 1) {
        seenFolded.add(key);
        unfoldedByUser.delete(key);
      }
    }
  }

  private commentsOf(document: vscode.TextDocument): ToolComments[] {
    let known = this.parsed.get(document);
    if (known?.version !== document.version) {
      known = { version: document.version, comments: toolComments(linesOf(document)) };
      this.parsed.set(document, known);
    }
    return known.comments;
  }

  private foldsOf({ uri }: vscode.TextDocument): Folds {
    let folds = this.folds.get(uri.toString());
    if (folds === undefined) {
      folds = { unfoldedByUser: new Set(), isRewritten: false };
      this.folds.set(uri.toString(), folds);
    }
    return folds;
  }
}

export function linesOf(document: vscode.TextDocument): string[] {
  return document.getText().split(/\r?\n/);
}

function stateKey({ uri }: vscode.TextDocument): string {
  return `uclens.shown ${uri.toString()}`;
}

function fingerprint(document: vscode.TextDocument): string {
  return createHash("sha256").update(document.getText()).digest("base64").slice(0, 12);
}

function editorsOf(document: vscode.TextDocument): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter((editor) => editor.document === document);
}
