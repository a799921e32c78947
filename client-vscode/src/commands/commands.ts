/**
 * Registers the commands of the palette and the tree. The language client registers the server's own, such as
 * `uclens.generateBdd`. Each `uclens.ui.*` here finds the argument and calls one of those.
 */

import * as vscode from "vscode";
import { l10n } from "../editor/text";
import type { Prd, Target } from "../server/protocol";
import type { Server } from "../server/server";
import { LivingReport } from "../views/livingReport";
import { type Node, calledOn, featureOf, targetOf } from "../views/nodes";
import {
  activeFeature,
  activeFile,
  activePrd,
  activeUseCase,
  atCursor,
  chosenExport,
  chosenFolder,
  chosenImport,
  chosenReports,
} from "./targets";

type Finder = (server: Server) => Promise<Target | undefined> | Target | undefined;

export function serverCommands(server: Server): vscode.Disposable {
  const register = (name: string, action: (node: Node | undefined) => Promise<unknown>) =>
    vscode.commands.registerCommand(`uclens.ui.${name}`, async (...given: unknown[]) => {
      const node = calledOn(given);
      // The active editor would be a guess, and may be another use case.
      if (node === "lost")
        return void vscode.window.showInformationMessage(l10n.t("The list was being updated. Click again."));
      return (await server.ensureRunning()) ? action(node) : undefined;
    });

  const forward = (name: string, command: string, find: Finder, extra: Partial<Target> = {}) =>
    register(name, async (node) => {
      const target = node ? targetOf(node) : await find(server);
      return target && run(command, { ...target, ...extra });
    });

  /** Registers a command for all PRDs. It ignores its arguments, because the view's title passes the row in focus. */
  const forWorkspace = (name: string, action: (prds: Prd[]) => Promise<void>) =>
    vscode.commands.registerCommand(`uclens.ui.${name}`, async () => {
      if (await server.ensureRunning()) await action(await server.prds());
    });

  const forPrd = (name: string, action: (prds: Prd[]) => Promise<void>) =>
    register(name, (node) => action(node?.kind === "prd" ? [node.prd] : []));

  const livingReport = new LivingReport();

  return vscode.Disposable.from(
    livingReport,
    forward("init", "init", chosenFolder),
    forward("import", "import", chosenImport),
    forward("generateUseCase", "generateBdd", activeUseCase),
    forward("generateAll", "generateBdd", activePrd),
    forward("draftOffline", "generateBdd", atCursor, { offline: true }),
    forward("choosePlatform", "choosePlatform", activePrd, { platform: undefined }),
    forward("showPlan", "showPlan", activePrd),
    forward("review", "review", activePrd),
    forward("link", "link", activeFile),
    forward("sync", "sync", activeFile),
    forward("generateCode", "generateCode", activeUseCase),
    forward("generateTests", "generateTests", activeUseCase),
    forward("runTests", "test", activeFile),
    forWorkspace("runAllTests", async () => {
      const folder = await chosenFolder();
      if (folder) await run("test", folder);
    }),
    forward("probe", "probe", activeFile),
    forward("recordResults", "results", chosenReports),
    forward("cancel", "cancel", activePrd, { platform: undefined }),
    forWorkspace("rerunFailures", rerunFailures),
    forWorkspace("updateOutOfDate", updateOutOfDate),
    forPrd("rerunPrdFailures", rerunFailures),
    forPrd("updatePrd", updateOutOfDate),
    register("approve", async (node) => {
      const feature = node ? featureOf(node) : activeFeature();
      return feature && run("approve", { uri: feature.uri });
    }),
    forWorkspace("livingReport", async () => {
      const folder = await chosenFolder();
      if (folder) await livingReport.show(folder);
    }),
    register("export", async (node) => {
      const target = await chosenExport(node && targetOf(node));
      return target && run("export", target);
    }),
    register("mark", async (node) => {
      const target = node?.kind === "scenario" ? { uri: node.feature.uri, scId: node.scenario.id } : undefined;
      return target && run("mark", target);
    }),
    register("openFeature", async (node) => {
      const feature = node && featureOf(node);
      return feature && run("open", { uri: feature.uri });
    }),
  );
}

function rerunFailures(prds: Prd[]): Promise<void> {
  return runOnAll("rerunFailures", prds);
}

function updateOutOfDate(prds: Prd[]): Promise<void> {
  return runOnAll("updateAll", prds);
}

async function runOnAll(command: string, prds: Prd[]): Promise<void> {
  const [uri, ...uris] = prds.map((prd) => prd.uri);
  if (uri === undefined) void vscode.window.showInformationMessage(l10n.t("There is no PRD here yet."));
  else await run(command, { uri, uris });
}

function run(command: string, target: Target): Thenable<unknown> {
  return vscode.commands.executeCommand(`uclens.${command}`, target);
}
