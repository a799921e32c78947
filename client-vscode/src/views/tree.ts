import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { type Debounced, debounced } from "../editor/bursts";
import { l10n } from "../editor/text";
import type { Prd } from "../server/protocol";
import type { Server } from "../server/server";
import { type Node, childrenOf, failedRuns, isBusy, outOfDateRuns, roots } from "./nodes";
import { rowOf } from "./rows";

/** The row above the PRDs of a project that has no settings yet. */
interface SetUpRow {
  kind: "setUp";
  folder: string;
}

type Row = Node | SetUpRow;

/**
 * The Use Cases view. It starts the server when it is first shown, and asks it only while it is on screen.
 *
 * During a redraw VS Code cannot tell a button which row it is on. So the view first gets the
 * server's answer, and redraws only if that differs from what it shows.
 */
export function useCasesView(server: Server): vscode.Disposable {
  const changes = new vscode.EventEmitter<void>();
  let shown: Prd[] = [];
  let toShow: Prd[] | undefined;
  let asking = false;

  const refresh: Debounced = debounced(async () => {
    if (asking) return refresh.call();
    asking = true;
    const hasButtons = view.visible && shown.length > 0;
    const prds = hasButtons ? await server.prds() : undefined;
    asking = false;
    if (isDeepStrictEqual(prds, toShow ?? shown)) return;
    toShow = prds;
    changes.fire();
  }, 150);

  const load = async (): Promise<Row[]> => {
    if (server.phase === "asleep" && vscode.workspace.workspaceFolders?.length) void server.restart();
    const ready = toShow;
    toShow = undefined;
    shown = ready ?? (await server.prds());
    const busy = shown.flatMap((prd) => prd.useCases).filter(isBusy).length;
    view.description = busy > 0 ? l10n.t("{0} in progress", busy) : undefined;
    void vscode.commands.executeCommand("setContext", "uclens.hasFailures", failedRuns(shown).length > 0);
    void vscode.commands.executeCommand("setContext", "uclens.hasOutOfDate", outOfDateRuns(shown).length > 0);
    void vscode.commands.executeCommand("setContext", "uclens.hasPrds", shown.length > 0);
    const folders = new Set(shown.flatMap((prd) => prd.toSetUp ?? []));
    return [...[...folders].map((folder): Row => ({ kind: "setUp", folder })), ...roots(shown)];
  };
  const view = vscode.window.createTreeView<Row>("uclens.useCases", {
    showCollapseAll: true,
    treeDataProvider: {
      onDidChangeTreeData: changes.event,
      getChildren: (row) => (row === undefined ? load() : row.kind === "setUp" ? [] : childrenOf(row)),
      getTreeItem: (row) => (row.kind === "setUp" ? setUpItem(row) : rowOf(row)),
    },
  });
  return vscode.Disposable.from(
    view,
    changes,
    refresh,
    server.onDidChange(refresh.call),
    vscode.commands.registerCommand("uclens.refresh", refresh.call),
  );
}

function setUpItem({ folder }: SetUpRow): vscode.TreeItem {
  const label = l10n.t("Start here: set up this project");
  const item = new vscode.TreeItem({ label, highlights: [[0, label.indexOf(":")]] });
  item.id = `set up ${folder}`;
  item.description = decodeURIComponent(posix.basename(folder));
  item.tooltip = l10n.t("Finds the project's documents and its test runner, and says what comes next.");
  item.iconPath = new vscode.ThemeIcon("rocket", new vscode.ThemeColor("textLink.foreground"));
  item.command = { command: "uclens.init", title: label, arguments: [{ uri: folder }] };
  return item;
}
