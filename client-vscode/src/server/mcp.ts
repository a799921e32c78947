import * as vscode from "vscode";
import type { Setup } from "../setup/setup";
import type { Server } from "./server";

/** The MCP API of VS Code 1.101. It is declared here because our types are those of the oldest editor we support. */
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

/**
 * Offers `uclens mcp` to the editor's chat, once for each workspace folder, because an MCP server takes its working
 * folder as its project.
 */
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
