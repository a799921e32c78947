import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { type Debounced, debounced } from "../editor/bursts";
import { l10n } from "../editor/text";
import type { Prd } from "../server/protocol";
import type { Server } from "../server/server";
import { type Node, childrenOf, failedRuns, isBusy, outOfDateRuns, roots } from "./nodes";
import { rowOf } from "./rows";

/**
 * The Use Cases view. It asks the server only while it is on screen.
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

  const load = async (): Promise<Node[]> => {
    const ready = toShow;
    toShow = undefined;
    shown = ready ?? (await server.prds());
    const busy = shown.flatMap((prd) => prd.useCases).filter(isBusy).length;
    view.description = busy > 0 ? l10n.t("{0} in progress", busy) : undefined;
    void vscode.commands.executeCommand("setContext", "uclens.hasFailures", failedRuns(shown).length > 0);
    void vscode.commands.executeCommand("setContext", "uclens.hasOutOfDate", outOfDateRuns(shown).length > 0);
    return roots(shown);
  };
  const view = vscode.window.createTreeView<Node>("uclens.useCases", {
    showCollapseAll: true,
    treeDataProvider: {
      onDidChangeTreeData: changes.event,
      getChildren: (node) => (node ? childrenOf(node) : load()),
      getTreeItem: rowOf,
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
