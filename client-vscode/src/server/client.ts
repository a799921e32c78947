import * as vscode from "vscode";
import {
  ErrorAction,
  LanguageClient,
  RevealOutputChannelOn,
  type ShowDocumentParams,
  ShowMessageNotification,
  ShowMessageRequest,
} from "vscode-languageclient/node";
import { Clicks } from "../editor/bursts";
import { ask, pick, tell, typeIn } from "../editor/messages";
import { show } from "../editor/opening";
import type { Reviews } from "../editor/reviews";
import { jobsSetting, languageSetting, textSetting } from "../editor/settings";
import type { UpgradingApiKeys } from "../migrations";
import type { ApiKeys } from "../models/apiKeys";
import type { EditorModels } from "../models/editorModels";
import type { Command } from "../setup/machine";
import { DOCUMENTS, renameOrExplain } from "./navigation";
import type { Message, ModelRequest, Report, Review, Settings, Target } from "./protocol";
import { followRenames } from "./renames";

const FAILED = "uclens.failed";

export interface Services {
  cwd: string;
  log: vscode.LogOutputChannel;
  report: vscode.OutputChannel;
  apiKeys: UpgradingApiKeys;
  models: EditorModels;
  reviews: Reviews;
  /** Keeps the server's list of failed runs over a reload of the window. */
  state: vscode.Memento;
}

/**
 * Shows a spinner until a command answers. The first run loads a provider's library, and would show nothing
 * meanwhile.
 */
function withSpinner(answer: Promise<unknown>): Thenable<unknown> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "uclens" }, () => answer);
}

/** Creates a client, not yet started, that answers everything the server may ask and restarts it after a crash. */
export function createClient(launcher: Command, services: Services): LanguageClient {
  const { cwd, log, report, apiKeys, models, reviews, state } = services;
  const clicks = new Clicks();
  const client: LanguageClient = new LanguageClient(
    "uclens",
    "uclens",
    { command: launcher.program, args: [...launcher.args, "serve", "--stdio"], options: { cwd } },
    {
      documentSelector: DOCUMENTS,
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationOptions: () => initializationOptions(state),
      markdown: { isTrusted: false, supportHtml: false },
      middleware: {
        window: { showDocument },
        provideRenameEdits: (document, position, newName, token, next) =>
          renameOrExplain(() => next(document, position, newName, token)),
        executeCommand: (command, given, next): unknown =>
          clicks.once(command, given[0] as Target | undefined, () =>
            withSpinner(Promise.resolve(next(command, given))),
          ),
      },
      errorHandler: {
        // By default, a write to a server that has just crashed stops the client before it can restart.
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => restarts.closed(),
      },
    },
  );
  const restarts = client.createDefaultErrorHandler();
  followRenames(client);
  client.onRequest("uclens/settings", () => settings(apiKeys));
  client.onRequest("uclens/setApiKey", () => apiKeys.prompt());
  client.onRequest("uclens/keepApiKey", ({ address }: { address: string }) => apiKeys.keepFor(address));
  client.onRequest("uclens/models", async () => ({ models: await models.list() }));
  client.onNotification("uclens/modelChosen", ({ id }: { id: string }) => models.remember(id));
  client.onRequest("uclens/askModel", (request: ModelRequest, token: vscode.CancellationToken) =>
    models.ask(request, token, (characters) => {
      // It fails only once the server has gone, which the client reports by itself.
      client.sendNotification("uclens/modelWrote", { token: request.token, characters }).catch(() => undefined);
    }),
  );
  client.onRequest("uclens/pick", pick);
  client.onRequest("uclens/input", typeIn);
  client.onRequest("uclens/review", (review: Review, token: vscode.CancellationToken) => reviews.ask(review, token));
  client.onNotification("uclens/report", ({ text, reveal }: Report) => {
    report.appendLine(text);
    if (reveal) report.show(true);
  });
  client.onNotification("uclens/failed", ({ failed }: { failed: unknown }) => void state.update(FAILED, failed));
  client.onNotification("uclens/message", (message: Message) => tell(message));
  client.onRequest(ShowMessageRequest.type, ask);
  client.onNotification(ShowMessageNotification.type, tell);
  // When the server stops or restarts, nothing waits for these answers any more.
  client.onDidChangeState(() => {
    reviews.rejectAll();
    models.cancelAll();
  });
  return client;
}

function initializationOptions(state: vscode.Memento): object {
  const language = languageSetting();
  return {
    extension: true,
    trusted: vscode.workspace.isTrusted,
    ...(language && { language }),
    failed: state.get(FAILED),
  };
}

async function settings(apiKeys: ApiKeys): Promise<Settings> {
  return { ...(await apiKeys.access()), model: textSetting("model"), jobs: jobsSetting() };
}

async function showDocument({ uri, selection, takeFocus }: ShowDocumentParams): Promise<{ success: boolean }> {
  const { start, end } = selection ?? {};
  const range = start && end && new vscode.Range(start.line, start.character, end.line, end.character);
  return show(vscode.Uri.parse(uri), range, takeFocus ?? false).then(
    () => ({ success: true }),
    () => ({ success: false }),
  );
}
