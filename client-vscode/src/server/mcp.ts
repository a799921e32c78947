import * as vscode from "vscode";
import type { Setup } from "../setup/setup";
import type { Server } from "./server";

/** VS Code 1.101 brought these. Our types are those of the oldest editor that we run in. */
interface McpApi {
  McpStdioServerDefinition?: new (
    label: string,
    command: string,
    args: string[],
    env: Record<string, string>,
    version: string,
  ) => Definition;
  lm?: {
    registerMcpServerDefinitionProvider?: (
      id: string,
      provider: {
        onDidChangeMcpServerDefinitions: vscode.Event<void>;
        provideMcpServerDefinitions(): Promise<Definition[]>;
      },
    ) => vscode.Disposable;
  };
}

interface Definition {
  cwd?: vscode.Uri;
}

/** Offers `uclens mcp` to the editor's chat. Its project is its working folder, so each folder has its own. */
export function mcpServers(server: Server, setup: Setup): vscode.Disposable {
  const { lm, McpStdioServerDefinition } = vscode as McpApi;
  if (!lm?.registerMcpServerDefinitionProvider || !McpStdioServerDefinition) return vscode.Disposable.from();

  const changes = new vscode.EventEmitter<void>();
  let known = server.launcher;

  const definitions = async (): Promise<Definition[]> => {
    const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
    if (!vscode.workspace.isTrusted || folders.length === 0) return [];
    const launcher = server.launcher ?? (await setup.installed());
    if (launcher === undefined) return [];
    return folders.map(({ name, uri }) => {
      const label = folders.length === 1 ? "uclens" : `uclens (${name})`;
      const args = [...launcher.args, "mcp"];
      const definition = new McpStdioServerDefinition(label, launcher.program, args, {}, setup.version);
      definition.cwd = uri;
      return definition;
    });
  };

  return vscode.Disposable.from(
    changes,
    lm.registerMcpServerDefinitionProvider("uclens", {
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
