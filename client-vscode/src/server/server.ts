import * as vscode from "vscode";
import { type LanguageClient, State } from "vscode-languageclient/node";
import { offerLog } from "../editor/messages";
import { followServer, l10n } from "../editor/text";
import { type Command, messageOf } from "../setup/machine";
import type { Setup } from "../setup/setup";
import type { Prd, Recording, Summary, Target } from "./protocol";

/** Where the server is in its life. It is `asleep` until something needs it, and `missing` if none is installed. */
export type Phase = "asleep" | "starting" | "running" | "missing" | "stopped";

/** The window's one language server, whatever the number of workspace folders. */
export class Server {
  private readonly changes = new vscode.EventEmitter<void>();
  /** Fires when the phase changes, or what the server knows. */
  readonly onDidChange = this.changes.event;
  phase: Phase = "asleep";
  /** The command that the last start found for running the server. */
  launcher: Command | undefined;
  private client: LanguageClient | undefined;
  /** The queue of starts. They run one after another, so that two at once cannot leave two processes. */
  private starts: Promise<void> = Promise.resolve();

  constructor(
    private readonly setup: Setup,
    private readonly connect: (launcher: Command) => LanguageClient,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Starts the server unless it is running or starting, and returns whether it then runs. */
  async ensureRunning(): Promise<boolean> {
    await (this.phase === "running" || this.phase === "starting" ? this.starts : this.restart());
    // After a crash the client is restarting by itself, and this waits for it.
    if (this.phase === "starting") await this.client?.start().catch(() => undefined);
    return this.phase === "running";
  }

  restart({ install = false } = {}): Promise<void> {
    this.enter("starting");
    this.starts = this.starts.then(() => this.start(install));
    return this.starts;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn(`Stopping the server: ${messageOf(error)}`));
  }

  get running(): LanguageClient | undefined {
    return this.phase === "running" ? this.client : undefined;
  }

  async prds(): Promise<Prd[]> {
    const answer = await this.ask<{ prds: Prd[]; language?: string }>("uclens/useCases", {});
    followServer(answer?.language);
    return answer?.prds ?? [];
  }

  async summary(uri: vscode.Uri): Promise<Summary | undefined> {
    const summary = await this.ask<Summary>("uclens/summary", { uri: uri.toString() });
    followServer(summary?.language);
    return summary;
  }

  /** Runs the tests of a target. It asks the server directly, because an editor command cannot be cancelled. */
  test(target: Target, token: vscode.CancellationToken): Promise<Recording | undefined> {
    return this.ask("workspace/executeCommand", { command: "uclens.test", arguments: [target] }, token);
  }

  private async ask<Answer>(
    method: string,
    params: object,
    token?: vscode.CancellationToken,
  ): Promise<Answer | undefined> {
    try {
      // An undefined token would be sent as a second parameter.
      const answer = token
        ? this.running?.sendRequest<Answer | null>(method, params, token)
        : this.running?.sendRequest<Answer | null>(method, params);
      return (await answer) ?? undefined;
    } catch (error) {
      this.log.warn(`${method}: ${messageOf(error)}`);
      return undefined;
    }
  }

  private async start(install: boolean): Promise<void> {
    this.enter("starting");
    await this.stop();
    try {
      const launcher = await this.setup.launcher(install);
      this.launcher = launcher;
      if (launcher === undefined) return this.enter("missing");
      const client = this.connect(launcher);
      this.client = client;
      client.onNotification("uclens/changed", () => this.changes.fire());
      client.onDidChangeState(({ newState }) => {
        if (client !== this.client) return;
        if (newState === State.Starting) this.enter("starting");
        else if (newState !== State.Running) this.enter("stopped");
        // The state is Running a moment before the client has registered the server's commands.
        else void this.enterWhenReady(client);
      });
      await client.start();
      await this.enterWhenReady(client);
    } catch (error) {
      this.enter("stopped");
      this.log.error(`The server did not start: ${messageOf(error)}`);
      offerLog(l10n.t("The uclens server did not start: {0}", messageOf(error)));
    }
  }

  private async enterWhenReady(client: LanguageClient): Promise<void> {
    await client.start().catch(() => undefined);
    if (client === this.client && client.isRunning()) this.enter("running");
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    void vscode.commands.executeCommand("setContext", "uclens.phase", phase);
    this.changes.fire();
  }
}
