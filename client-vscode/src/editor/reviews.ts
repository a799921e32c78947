import * as vscode from "vscode";
import type { Review } from "../server/protocol";
import { allTabs } from "./opening";
import { l10n, withoutLinks } from "./text";

const SCHEME = "uclens-review";
const OPEN = "uclens.openReview";

/** Shows proposed changes as read-only diffs, one review at a time. Anything but Accept rejects them. */
export class Reviews implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly waiting = new Set<vscode.CancellationTokenSource>();
  private queue: Promise<unknown> = Promise.resolve();
  private decide: ((accepted: boolean) => void) | undefined;
  private count = 0;
  private isEnding = false;
  private readonly registrations = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
    }),
    vscode.commands.registerCommand("uclens.acceptChanges", () => this.decide?.(true)),
    vscode.commands.registerCommand("uclens.rejectChanges", () => this.decide?.(false)),
  );

  /** Closes any review that was open before a reload, because the tab comes back but the run that waited is gone. */
  constructor(private readonly state: vscode.Memento) {
    const title = state.get<string>(OPEN);
    if (title === undefined) return;
    void vscode.window.tabGroups.close(allTabs().filter((tab) => tab.label.startsWith(title)));
    void state.update(OPEN, undefined);
  }

  async ask(review: Review, token: vscode.CancellationToken): Promise<boolean> {
    const withdrawal = new vscode.CancellationTokenSource();
    const link = token.onCancellationRequested(() => withdrawal.cancel());
    this.waiting.add(withdrawal);
    const answer = this.queue.then(
      () => !withdrawal.token.isCancellationRequested && this.show(review, withdrawal.token),
    );
    this.queue = answer.catch(() => undefined);
    try {
      return await answer;
    } finally {
      this.waiting.delete(withdrawal);
      link.dispose();
    }
  }

  rejectAll(): void {
    this.waiting.forEach((withdrawal) => withdrawal.cancel());
  }

  dispose(): void {
    this.isEnding = true;
    this.rejectAll();
    this.registrations.dispose();
  }

  private async show(review: Review, token: vscode.CancellationToken): Promise<boolean> {
    const before = new Set(allTabs());
    await this.state.update(OPEN, review.title);
    await this.openDiffs(review);
    const isOurs = (tab: vscode.Tab) => !before.has(tab) && tab.label.startsWith(review.title);
    const listeners: vscode.Disposable[] = [];
    const decision = new Promise<boolean>((resolve) => {
      this.decide = resolve;
      listeners.push(
        token.onCancellationRequested(() => resolve(false)),
        vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
          if (closed.some(isOurs) && !allTabs().some(isOurs)) resolve(false);
        }),
      );
    });
    void vscode.commands.executeCommand("setContext", "uclens.reviewing", true);
    // A progress notification stays until the user decides, and can be withdrawn. An ordinary one does neither.
    const choices = `[${l10n.t("Accept")}](command:uclens.acceptChanges) · [${l10n.t("Reject")}](command:uclens.rejectChanges)`;
    const title = `${withoutLinks(review.title)} — ${choices}`;
    const accepted = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title },
      () => decision,
    );

    this.decide = undefined;
    vscode.Disposable.from(...listeners).dispose();
    void vscode.commands.executeCommand("setContext", "uclens.reviewing", false);
    const isClosed = await vscode.window.tabGroups.close(allTabs().filter(isOurs)).then(undefined, () => false);
    if (isClosed && !this.isEnding) await this.state.update(OPEN, undefined);
    this.texts.clear();
    return accepted;
  }

  private async openDiffs({ title, remarks, files }: Review): Promise<void> {
    this.count += 1;
    const side = (file: vscode.Uri, name: string, text: string) => {
      const uri = file.with({ scheme: SCHEME, query: `${name}-${this.count}` });
      this.texts.set(uri.toString(), text);
      return uri;
    };
    if (files.length === 0) {
      // The changes are given in words alone, which get the editor's whole width.
      const words = side(vscode.Uri.file(title), "remarks", remarks.join("\n\n"));
      await vscode.window.showTextDocument(words, { preview: false });
      return;
    }
    const diffs = files.map(({ uri, before, after }) => {
      const file = vscode.Uri.parse(uri);
      return [file, before === null ? undefined : side(file, "before", before), side(file, "after", after)];
    });
    if (remarks.length > 0) {
      // The remarks are shown as the first file, because a notification would cut them short.
      const notes = side(vscode.Uri.file(l10n.t("Read this first")), "remarks", remarks.join("\n\n"));
      diffs.unshift([notes, undefined, notes]);
    }
    await vscode.commands.executeCommand("vscode.changes", title, diffs);
    // As a preview it would close, and so be rejected, when the user opens a file to compare with.
    await vscode.commands.executeCommand("workbench.action.keepEditor");
  }
}
