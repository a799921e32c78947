import * as vscode from "vscode";
import { l10n, withoutIcons } from "../editor/text";
import type { Failure, Model, ModelReply, ModelRequest } from "../server/protocol";
import { messageOf } from "../setup/machine";

const PROGRESS_MS = 500;

type Wrote = (characters: number) => void;

/** Lists and asks the editor's own language models, and remembers which one this window has chosen. */
export class EditorModels {
  private chosen: string | undefined;
  private readonly open = new Set<vscode.CancellationTokenSource>();

  async list(): Promise<Model[]> {
    return (await available()).map((model) => {
      const id = idOf(model);
      return { id, name: model.name, vendor: model.vendor, chosen: id === this.chosen };
    });
  }

  remember(id: string | undefined): void {
    this.chosen = id;
  }

  async choose(): Promise<void> {
    const models = await this.list();
    if (models.length === 0) {
      const message = l10n.t("The editor has no language model. Sign in to one, such as GitHub Copilot.");
      return void vscode.window.showInformationMessage(message);
    }
    const items = models.map(({ id, name, vendor, chosen }) => ({
      id,
      label: withoutIcons(`${name} (${vendor})`),
      description: chosen ? l10n.t("in use") : undefined,
    }));
    const picked = await vscode.window.showQuickPick([...items, { id: undefined, label: l10n.t("Ask me next time") }], {
      placeHolder: l10n.t("Which model should write when there is no API key?"),
    });
    if (picked) this.remember(picked.id);
  }

  async ask(request: ModelRequest, token: vscode.CancellationToken, wrote: Wrote): Promise<ModelReply> {
    const source = new vscode.CancellationTokenSource();
    if (token.isCancellationRequested) source.cancel();
    token.onCancellationRequested(() => source.cancel());
    this.open.add(source);
    const reply = await answer(request, source.token, wrote).catch((error: unknown): ModelReply => ({
      failure: failureOf(error),
      detail: messageOf(error),
    }));
    this.open.delete(source);
    source.dispose();
    // The next click would fail in the same way, so forget the choice and let the user pick again.
    if ("failure" in reply && reply.failure !== "other" && this.chosen === request.id) this.remember(undefined);
    return reply;
  }

  cancelAll(): void {
    for (const source of this.open) source.cancel();
  }
}

async function available(): Promise<vscode.LanguageModelChat[]> {
  // Some forks of VS Code lack the API.
  const api = vscode.lm as Partial<typeof vscode.lm> | undefined;
  return (await api?.selectChatModels?.()) ?? [];
}

function idOf(model: vscode.LanguageModelChat): string {
  return `${model.vendor}/${model.id}`;
}

async function answer(
  { id, prompt }: ModelRequest,
  token: vscode.CancellationToken,
  wrote: Wrote,
): Promise<ModelReply> {
  const model = (await available()).find((each) => idOf(each) === id);
  if (model === undefined) return { failure: "gone", detail: "" };
  // A vendor may otherwise drop part of the prompt without a word.
  const tokens = await model.countTokens(prompt, token);
  if (model.maxInputTokens > 0 && tokens > model.maxInputTokens)
    return { failure: "length", detail: `${tokens} > ${model.maxInputTokens} tokens` };
  if (token.isCancellationRequested) throw new vscode.CancellationError();

  const justification = l10n.t(
    "uclens sends it parts of your requirement documents, to write scenarios, review or import them. To link existing tests, it also sends their source.",
  );
  const response = await model.sendRequest([vscode.LanguageModelChatMessage.User(prompt)], { justification }, token);
  let text = "";
  let told = 0;
  try {
    for await (const part of response.text) {
      // VS Code 1.114 does not pass on a cancellation once the reply has begun.
      if (token.isCancellationRequested) break;
      text += part;
      if (Date.now() - told < PROGRESS_MS) continue;
      told = Date.now();
      wrote(text.length);
    }
  } catch (error) {
    // A vendor may end a reply that ran out of room with an error. The server checks what came.
    if (!text || failureOf(error) !== "other") throw error;
  }
  return { text };
}

/**
 * Works out why one of the editor's models gave no answer. VS Code has codes for three cases, and Copilot names two
 * more. For other vendors, only the message can tell.
 */
export function failureOf(error: unknown): Failure {
  const { code, name, message = "" } = (error ?? {}) as { code?: unknown; name?: unknown; message?: string };
  if (code === "NoPermissions") return "consent";
  if (code === "NotFound") return "gone";
  if (name === "ChatRateLimited") return "rate";
  if (code === "Blocked" || name === "ChatQuotaExceeded" || /\bquota\b/i.test(message)) return "quota";
  if (/rate.?limit|too many requests/i.test(message)) return "rate";
  if (/exceeds token limit|context (?:length|window)|prompt is too long/i.test(message)) return "length";
  return "other";
}
