import * as vscode from "vscode";
import { l10n } from "vscode";

const SECRET = "uclens.apiKey";

/** The Anthropic API key, which lives in the editor's secret store and in no settings file. */
export class ApiKey {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  get(): Thenable<string | undefined> {
    return this.secrets.get(SECRET);
  }

  /** Says whether a key was stored. */
  async prompt(): Promise<boolean> {
    const typed = await vscode.window.showInputBox({
      title: l10n.t("Anthropic API key"),
      prompt: l10n.t("It is kept in the editor's secret storage, never in a file of the project."),
      password: true,
      ignoreFocusOut: true,
      validateInput: (text) =>
        /^[!-~]*$/.test(text.trim()) ? undefined : l10n.t("A key has no spaces or accents. Paste it again."),
    });
    const key = typed?.trim();
    if (!key) return false;
    await this.secrets.store(SECRET, key);
    vscode.window.setStatusBarMessage(l10n.t("uclens: API key saved"), 5000);
    return true;
  }

  async clear(): Promise<void> {
    await this.secrets.delete(SECRET);
    vscode.window.setStatusBarMessage(l10n.t("uclens: API key removed"), 5000);
  }
}
