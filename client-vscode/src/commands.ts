/**
 * The palette's and the tree's side of the server's commands. The language client registers
 * `uclens.generateBdd` and the like; each `uclens.ui.*` here finds the argument and calls one of them.
 */

import * as vscode from "vscode";
import { l10n } from "vscode";
import type { Prd, Target } from "./protocol";
import type { Server } from "./server";
import { activeFeature, activeFile, activePrd, activeUseCase } from "./targets";
import { type Node, failedRuns, featureOf, outOfDateRuns, targetOf } from "./views/nodes";

type Finder = (server: Server) => Promise<Target | undefined> | Target | undefined;

export function serverCommands(server: Server): vscode.Disposable {
  const register = (name: string, action: (node: Node | undefined) => Promise<unknown>) =>
    vscode.commands.registerCommand(`uclens.ui.${name}`, async (argument: unknown) => {
      const node =
        typeof argument === "object" && argument !== null && "kind" in argument ? (argument as Node) : undefined;
      return (await server.ensureRunning()) ? action(node) : undefined;
    });

  const forward = (name: string, command: string, find: Finder, extra: Partial<Target> = {}) =>
    register(name, async (node) => {
      const target = node ? targetOf(node) : await find(server);
      return target && run(command, { ...target, ...extra });
    });

  const generateEach = (name: string, runsOf: (prds: Prd[]) => Target[], whenNone: string) =>
    register(name, async (node) => {
      const runs = runsOf(node?.kind === "prd" ? [node.prd] : await server.prds());
      if (runs.length === 0) void vscode.window.showInformationMessage(whenNone);
      for (const target of runs) await run("generateBdd", target);
    });

  return vscode.Disposable.from(
    forward("generateUseCase", "generateBdd", activeUseCase),
    forward("generateAll", "generateBdd", activePrd),
    forward("draftOffline", "generateBdd", activePrd, { offline: true }),
    forward("choosePlatform", "choosePlatform", activePrd, { platform: undefined }),
    forward("showPlan", "showPlan", activePrd),
    forward("sync", "sync", activeFile),
    forward("generateCode", "generateCode", activeUseCase),
    forward("generateTests", "generateTests", activeUseCase),
    forward("cancel", "cancel", activePrd, { platform: undefined }),
    generateEach("rerunFailures", failedRuns, l10n.t("No use case has failed.")),
    generateEach("updateOutOfDate", outOfDateRuns, l10n.t("No feature is out of date.")),
    register("approve", async (node) => {
      const feature = node ? featureOf(node) : activeFeature();
      return feature && run("approve", { uri: feature.uri });
    }),
    register("openFeature", async (node) => {
      const feature = node && featureOf(node);
      return feature && run("open", { uri: feature.uri });
    }),
  );
}

function run(command: string, target: Target): Thenable<unknown> {
  return vscode.commands.executeCommand(`uclens.${command}`, target);
}
