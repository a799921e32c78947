import assert from "node:assert/strict";
import { test } from "node:test";
import type * as vscode from "vscode";
import type { FirstStep, Prd } from "../src/server/protocol";
import type { Server } from "../src/server/server";
import { useCasesView } from "../src/views/tree";
import { views, workspace } from "./fakeVscode";

const folder = "file:///shop";

function prd(name: string, firstStep?: FirstStep): Prd {
  return { uri: `${folder}/${name}.md`, ticket: name, title: name, summary: "", useCases: [], firstStep };
}

/** Creates the view on a sleeping server. VS Code asks for its rows only once it is on screen. */
function viewOf(...prds: Prd[]) {
  const server = {
    phase: "asleep",
    restart: () => (server.phase = "running"),
    prds: () => Promise.resolve(prds),
    onDidChange: () => ({ dispose: () => undefined }),
  };
  useCasesView(server as unknown as Server);
  const provider = views.provider as vscode.TreeDataProvider<{ kind: string }>;
  return { server, provider, rows: async () => (await provider.getChildren()) ?? [] };
}

test("the server starts when the view is shown in a folder, and not before", async () => {
  const { server, rows } = viewOf();
  workspace.workspaceFolders = [];
  await rows();
  assert.equal(server.phase, "asleep");
  workspace.workspaceFolders = [folder];
  await rows();
  assert.equal(server.phase, "running");
});

test("a new project's next step is a row above its PRDs", async () => {
  const step = { title: "Start here: set up", detail: "", command: "uclens.init", argument: { uri: folder } };
  const { provider, rows } = viewOf(prd("A", step), prd("B"));
  const shown = await rows();
  assert.equal(shown.map((row) => row.kind).join(), "step,prd,prd");
  const { command } = await provider.getTreeItem(shown[0]!);
  assert.deepEqual([command?.command, command?.arguments], ["uclens.init", [{ uri: folder }]]);
  assert.equal((await viewOf(prd("B")).rows()).length, 1);
});
