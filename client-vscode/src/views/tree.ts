import * as vscode from "vscode";
import { l10n } from "vscode";
import { debounced } from "../debounced";
import type { Server } from "../server";
import { type Node, childrenOf, failedRuns, isBusy, outOfDateRuns, roots } from "./nodes";
import { rowOf } from "./rows";

/** The Use Cases view. It asks the server only while it is on screen. */
export function useCasesView(server: Server): vscode.Disposable {
  const changes = new vscode.EventEmitter<void>();
  const refresh = debounced(() => changes.fire(), 150);

  const load = async (): Promise<Node[]> => {
    const prds = await server.prds();
    const busy = prds.flatMap((prd) => prd.useCases).filter(isBusy).length;
    view.description = busy > 0 ? l10n.t("{0} in progress", busy) : undefined;
    void vscode.commands.executeCommand("setContext", "uclens.hasFailures", failedRuns(prds).length > 0);
    void vscode.commands.executeCommand("setContext", "uclens.hasOutOfDate", outOfDateRuns(prds).length > 0);
    return roots(prds);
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
