import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";
import { MessageType } from "vscode-languageclient/node";
import { offer, offerLog } from "../editor/messages";
import { textSetting } from "../editor/settings";
import { l10n } from "../editor/text";
import { carriedIn, offerCommand } from "./carried";
import { type Installed, type Step, install } from "./install";
import { type Search, locate } from "./locate";
import { type Command, thisMachine } from "./machine";
import { Storage, readBundle } from "./storage";

const PYTHON_DOWNLOADS = "https://www.python.org/downloads/";

/** Finds or installs a server, and tells the user what stands in the way. It never waits for the user's answer. */
export class Setup {
  /** The folder in which servers and installers run. It is never a workspace folder, whose files they might load. */
  readonly folder: string;
  readonly version: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.folder = context.globalStorageUri.fsPath;
    this.version = (context.extension.packageJSON as { version: string }).version;
  }

  async launcher(agreed: boolean): Promise<Command | undefined> {
    const search = await this.search();
    const located = await locate(search);
    switch (located.kind) {
      case "found":
        this.log.info(`Using ${located.launcher.program}, from ${located.source}.`);
        return located.launcher;
      case "absent":
        if (agreed || located.agreed) return this.install(search);
        this.log.info("No server in the setting, on PATH or in storage.");
        offer(
          MessageType.Info,
          l10n.t(
            "uclens needs its language server. Install it now? It downloads Python packages into the extension's own folder.",
          ),
          [{ title: l10n.t("Install"), command: "uclens.installServer" }, { title: l10n.t("Not Now") }],
        );
        return undefined;
      case "carried-broken":
        return badSetting(
          l10n.t(
            "The server that came with uclens does not run: {0}. Install the package for this system again, or set uclens.serverPath.",
            located.cause,
          ),
        );
      case "setting-not-absolute":
        return badSetting(l10n.t("uclens.serverPath must be a full path, and is {0}.", search.setting));
      case "setting-broken":
        return badSetting(l10n.t("The program in uclens.serverPath does not run as uclens: {0}", located.cause));
      case "setting-other-version":
        return badSetting(
          l10n.t(
            "uclens.serverPath leads to uclens {0}, and this extension needs {1}.",
            located.version,
            search.version,
          ),
        );
    }
  }

  /** Returns the server that is already installed, if any, without a message or an install. */
  async installed(): Promise<Command | undefined> {
    const located = await locate(await this.search());
    return located.kind === "found" ? located.launcher : undefined;
  }

  /** Tells the terminal and the walkthrough whether this package carries a server. It starts nothing. */
  async announce(): Promise<void> {
    const search = await this.search();
    offerCommand(this.context.environmentVariableCollection, search);
    await vscode.commands.executeCommand("setContext", "uclens.carriesServer", search.carried !== undefined);
  }

  private async search(): Promise<Search> {
    await mkdir(this.folder, { recursive: true });
    const workspace = (vscode.workspace.workspaceFolders ?? []).map((each) => each.uri.fsPath);
    const machine = thisMachine(this.folder, vscode.workspace.isTrusted ? [] : workspace, (line) =>
      this.log.info(line),
    );
    return {
      machine,
      carried: await carriedIn(machine, this.context.extensionPath),
      storage: new Storage(join(this.folder, "servers")),
      bundle: await readBundle(this.context.asAbsolutePath("bundled")),
      setting: textSetting("serverPath") ?? "",
      version: this.version,
    };
  }

  private async install({ machine, storage, bundle }: Search): Promise<Command | undefined> {
    if (bundle === undefined) {
      return badSetting(l10n.t("This build of the extension carries no server. Set uclens.serverPath."));
    }
    const steps: Record<Step, string> = {
      environment: l10n.t("preparing Python…"),
      packages: l10n.t("downloading packages…"),
      check: l10n.t("checking…"),
    };
    const outcome = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: l10n.t("Installing uclens"), cancellable: true },
      (progress, token) => {
        const stop = new AbortController();
        token.onCancellationRequested(() => stop.abort());
        this.context.subscriptions.push({ dispose: () => stop.abort() });
        return install(machine, storage, bundle, (step) => progress.report({ message: steps[step] }), stop.signal);
      },
    );
    this.log.info(`Install: ${outcome.kind}.`);
    explain(outcome);
    return outcome.kind === "installed" ? outcome.launcher : undefined;
  }
}

function explain(outcome: Installed): void {
  const again = { title: l10n.t("Try Again"), command: "uclens.installServer" };
  if (outcome.kind === "no-python") {
    offer(MessageType.Error, l10n.t("uclens needs Python 3.11 or later. Install it, then try again."), [
      { title: l10n.t("Download Python"), command: "vscode.open", arguments: [vscode.Uri.parse(PYTHON_DOWNLOADS)] },
      again,
    ]);
  } else if (outcome.kind === "failed") {
    offerLog(l10n.t("uclens could not be installed: {0}", outcome.cause), again);
  }
}

function badSetting(message: string): undefined {
  offerLog(message, {
    title: l10n.t("Open Settings"),
    command: "workbench.action.openSettings",
    arguments: ["uclens.serverPath"],
  });
  return undefined;
}
