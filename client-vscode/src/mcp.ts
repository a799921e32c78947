import * as vscode from "vscode";
import type { Server } from "./server";
import type { Setup } from "./setup/setup";

/** Offers `uclens mcp` to the editor's chat. Its project is its working folder, so each folder has its own. */
export function mcpServers(server: Server, setup: Setup): vscode.Disposable {
  // Some forks of VS Code lack the API.
  const api = vscode.lm as Partial<typeof vscode.lm> | undefined;
  if (api?.registerMcpServerDefinitionProvider === undefined) return vscode.Disposable.from();

  const changes = new vscode.EventEmitter<void>();
  let known = server.launcher;

  async function definitions(): Promise<vscode.McpStdioServerDefinition[]> {
    const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
    if (!vscode.workspace.isTrusted || folders.length === 0) return [];
    const launcher = server.launcher ?? (await setup.installed());
    if (launcher === undefined) return [];
    return folders.map(({ name, uri }) => {
      const label = folders.length === 1 ? "uclens" : `uclens (${name})`;
      const args = [...launcher.args, "mcp"];
      const definition = new vscode.McpStdioServerDefinition(label, launcher.program, args, {}, setup.version);
      definition.cwd = uri;
      return definition;
    });
  }

  return vscode.Disposable.from(
    changes,
    api.registerMcpServerDefinitionProvider("uclens", {
      onDidChangeMcpServerDefinitions: changes.event,
      provideMcpServerDefinitions: definitions,
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => changes.fire()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => changes.fire()),
    server.onDidChange(() => {
      if (server.launcher === known) return;
      known = server.launcher;
      changes.fire();
    }),
  );
}
