import * as vscode from "vscode";
import { serverCommands } from "./commands/commands";
import { newPrd } from "./commands/newPrd";
import { ToolCommentFolding } from "./editor/folding";
import { colourPlainFeatures } from "./editor/opening";
import { Reviews } from "./editor/reviews";
import { l10n } from "./editor/text";
import { UpgradingApiKeys } from "./migrations";
import { EditorModels } from "./models/editorModels";
import { createClient } from "./server/client";
import { onFirstSight } from "./server/firstSight";
import { mcpServers } from "./server/mcp";
import { definitionsInTaggedCode } from "./server/navigation";
import { Server } from "./server/server";
import { Setup } from "./setup/setup";
import { statusBar } from "./views/statusBar";
import { TestingView } from "./views/testing";
import { useCasesView } from "./views/tree";

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel(l10n.t("uclens Log"), { log: true });
  const report = vscode.window.createOutputChannel(l10n.t("uclens Report"), "plaintext");
  const apiKeys = new UpgradingApiKeys(context.secrets);
  const models = new EditorModels();
  const reviews = new Reviews(context.workspaceState);
  const setup = new Setup(context, log);
  const services = { cwd: setup.folder, log, report, apiKeys, models, reviews, state: context.workspaceState };
  const server = new Server(setup, (launcher) => createClient(launcher, services), log);
  const restartIfAwake = () => server.phase === "asleep" || server.restart();
  void setup.announce();

  context.subscriptions.push(
    { dispose: () => void server.stop() },
    log,
    report,
    reviews,
    useCasesView(server),
    new TestingView(server),
    statusBar(server),
    serverCommands(server),
    definitionsInTaggedCode(server),
    colourPlainFeatures(),
    new ToolCommentFolding(context.workspaceState),
    mcpServers(server, setup),
    vscode.commands.registerCommand("uclens.newPrd", newPrd),
    vscode.commands.registerCommand("uclens.setApiKey", () => apiKeys.prompt()),
    vscode.commands.registerCommand("uclens.clearApiKey", () => apiKeys.clear()),
    vscode.commands.registerCommand("uclens.chooseModel", () => models.choose()),
    vscode.commands.registerCommand("uclens.installServer", async () => {
      if (server.running) void vscode.window.showInformationMessage(l10n.t("uclens is installed and running."));
      else await server.restart({ install: true });
    }),
    vscode.commands.registerCommand("uclens.restartServer", () => server.restart()),
    vscode.commands.registerCommand("uclens.showLog", () => log.show()),
    vscode.commands.registerCommand("uclens.showReport", () => report.show()),
    // The server learns of trust and language only when it starts.
    vscode.workspace.onDidGrantWorkspaceTrust(restartIfAwake),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("uclens.serverPath")) void setup.announce();
      if (["uclens.serverPath", "uclens.language"].some((key) => change.affectsConfiguration(key)))
        void restartIfAwake();
    }),
    onFirstSight((path) => {
      log.info(`Seen ${path}.`);
      if (server.phase === "asleep") void server.restart();
    }),
  );
}
