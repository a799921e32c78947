import * as vscode from "vscode";
import { DefinitionRequest } from "vscode-languageclient/node";
import { DOCUMENTS } from "./client";
import type { Server } from "./server";

/** Go to Definition on `@trace.implements=…` in any language. The server hears of no other line of code. */
export function definitionsInTaggedCode(server: Server): vscode.Disposable {
  return vscode.languages.registerDefinitionProvider(
    { scheme: "file" },
    {
      async provideDefinition(document, position, token) {
        const client = server.running;
        if (!client || vscode.languages.match(DOCUMENTS, document)) return undefined;
        if (!document.lineAt(position).text.includes("@trace.")) return undefined;
        const params = client.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
        const found = await client.sendRequest(DefinitionRequest.type, params, token);
        return client.protocol2CodeConverter.asDefinitionResult(found, token);
      },
    },
  );
}
