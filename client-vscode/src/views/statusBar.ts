import * as vscode from "vscode";
import { debounced } from "../editor/bursts";
import { l10n, withoutIcons } from "../editor/text";
import type { Server } from "../server/server";

type Status = [text: string, tooltip: string, command: string];

/** Creates the status bar item, which shows the active PRD's size, or what keeps the server from running. */
export function statusBar(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("uclens.status", vscode.StatusBarAlignment.Left);
  item.name = "uclens";
  let latest = 0;
  const update = debounced(async () => {
    const mine = ++latest;
    const status = await statusOf(server);
    if (mine !== latest) return;
    if (status === undefined) return item.hide();
    [item.text, item.tooltip, item.command] = status;
    item.show();
  }, 150);
  return vscode.Disposable.from(
    item,
    update,
    server.onDidChange(update.call),
    vscode.window.onDidChangeActiveTextEditor(update.call),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document === activeMarkdown()) update.call();
    }),
  );
}

async function statusOf(server: Server): Promise<Status | undefined> {
  switch (server.phase) {
    case "asleep":
      return undefined;
    case "starting":
      return ["$(loading~spin) uclens", l10n.t("Show Log"), "uclens.showLog"];
    case "missing":
      return [
        `$(cloud-download) ${l10n.t("Install uclens")}`,
        l10n.t("Install the language server"),
        "uclens.installServer",
      ];
    case "stopped":
      return [
        `$(error) ${l10n.t("uclens has stopped")}`,
        l10n.t("Restart the language server"),
        "uclens.restartServer",
      ];
    case "running": {
      const document = activeMarkdown();
      const summary = document && (await server.summary(document.uri));
      return (
        summary && [
          `$(checklist) ${withoutIcons(summary.text)}`,
          l10n.t("Show the plan for this PRD"),
          "uclens.ui.showPlan",
        ]
      );
    }
  }
}

function activeMarkdown(): vscode.TextDocument | undefined {
  const document = vscode.window.activeTextEditor?.document;
  return document?.languageId === "markdown" && document.uri.scheme === "file" ? document : undefined;
}
