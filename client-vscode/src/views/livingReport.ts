import * as vscode from "vscode";
import { l10n } from "../editor/text";
import type { Target } from "../server/protocol";

/** Shows the page of `uclens trace --html`, always in the same tab. The page has its own content security policy. */
export class LivingReport implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;

  async show(target: Target): Promise<void> {
    const page = await vscode.commands.executeCommand<{ html: string } | null>("uclens.livingReport", target);
    if (!page) return;
    this.panel ??= this.newPanel();
    this.panel.webview.html = page.html;
    this.panel.reveal();
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private newPanel(): vscode.WebviewPanel {
    const options = { enableScripts: true, localResourceRoots: [], retainContextWhenHidden: true };
    const title = l10n.t("Living Report");
    const panel = vscode.window.createWebviewPanel("uclens.livingReport", title, vscode.ViewColumn.Active, options);
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }
}
