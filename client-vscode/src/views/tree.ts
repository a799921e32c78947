import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { type Debounced, debounced } from "../editor/bursts";
import { l10n } from "../editor/text";
import type { FirstStep, Prd } from "../server/protocol";
import type { Server } from "../server/server";
import { type Node, childrenOf, hasFailures, hasOutOfDate, isBusy, roots } from "./nodes";
import { rowOf } from "./rows";

/** The row above the PRDs of a project that is not under way yet. */
interface StepRow {
  kind: "step";
  step: FirstStep;
}

type Row = Node | StepRow;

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
    void vscode.commands.executeCommand("setContext", "uclens.hasFailures", shown.some(hasFailures));
    void vscode.commands.executeCommand("setContext", "uclens.hasOutOfDate", shown.some(hasOutOfDate));
    void vscode.commands.executeCommand("setContext", "uclens.hasPrds", shown.length > 0);
    return roots(shown).flatMap((node): Row[] => {
      const step = node.kind === "prd" && node.prd.firstStep;
      return step ? [{ kind: "step", step }, node] : [node];
    });
  };
  const view = vscode.window.createTreeView<Row>("uclens.useCases", {
    showCollapseAll: true,
    treeDataProvider: {
      onDidChangeTreeData: changes.event,
      getChildren: (row) => (row === undefined ? load() : row.kind === "step" ? [] : childrenOf(row)),
      getTreeItem: (row) => (row.kind === "step" ? stepItem(row.step) : rowOf(row)),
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

function stepItem({ title, detail, command, argument }: FirstStep): vscode.TreeItem {
  if (!command) return { label: title, iconPath: new vscode.ThemeIcon("loading~spin") };
  const item = new vscode.TreeItem({ label: title, highlights: [[0, title.indexOf(":")]] });
  item.id = `${command} ${argument.uri}`;
  item.tooltip = detail;
  item.iconPath = new vscode.ThemeIcon("arrow-right", new vscode.ThemeColor("textLink.foreground"));
  item.command = { command, title, arguments: [argument] };
  return item;
}
