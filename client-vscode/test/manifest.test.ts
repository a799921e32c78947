import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import ts from "typescript";
import { isCompatible } from "../src/setup/programs";

interface Manifest {
  version: string;
  contributes: {
    commands: { command: string }[];
    views: { uclens: { when?: string }[] };
    configuration: { properties: Record<string, { scope?: string }> };
  };
}

const read = (file: string) => readFileSync(file, "utf8");
const catalogue = (file: string) => JSON.parse(read(file)) as Record<string, string>;
const manifest = JSON.parse(read("package.json")) as Manifest;
const sources = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => read(join("src", file)));
const matches = (text: string, pattern: RegExp) =>
  [...new Set([...text.matchAll(pattern)].map((each) => each[1]!))].sort();

function messagesIn(source: string): string[] {
  const found: string[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isCallExpression(node) && node.expression.getText().endsWith("l10n.t")) {
      const [message] = node.arguments;
      assert.ok(message && ts.isStringLiteral(message), `not a plain string: ${node.getText()}`);
      found.push(message.text);
    }
    node.forEachChild(visit);
  };
  visit(ts.createSourceFile("source.ts", source, ts.ScriptTarget.Latest, true));
  return found;
}

function assertTranslated(english: Record<string, string>, vietnamese: Record<string, string>): void {
  assert.deepEqual(Object.keys(vietnamese).sort(), Object.keys(english).sort());
  const slots = /(\{\d\}|command:[\w.]+)/g;
  for (const [key, text] of Object.entries(english)) {
    assert.ok(vietnamese[key] && vietnamese[key] !== text, `untranslated: ${key}`);
    assert.deepEqual(matches(vietnamese[key], slots), matches(text, slots), key);
  }
}

test("every message in the code has a Vietnamese translation, and none is left over", () => {
  const english = Object.fromEntries(sources.flatMap(messagesIn).map((message) => [message, message]));
  assertTranslated(english, catalogue("l10n/bundle.l10n.vi.json"));
});

test("every text of the manifest has both languages, and the walkthrough's pages exist", () => {
  const [english, vietnamese] = [catalogue("package.nls.json"), catalogue("package.nls.vi.json")];
  assert.deepEqual(matches(read("package.json"), /"%([\w.]+)%"/g), Object.keys(english).sort());
  assert.deepEqual(matches(read("package.json"), /"(?:title|\w*[dD]escription|contents)": "([^%].*)"/g), ["uclens"]);
  assertTranslated(english, vietnamese);
  const pages = [...Object.values(english), ...Object.values(vietnamese)].filter((text) => text.startsWith("media/"));
  assert.deepEqual(pages.filter(existsSync), pages);
});

test("the commands in the manifest are the commands that the code registers", () => {
  const code = sources.join("\n");
  const registered = [
    ...matches(code, /registerCommand\("([\w.]+)"/g),
    ...matches(code, /\b(?:forward|forWorkspace|forPrd|register)\("(\w+)"/g).map((name) => `uclens.ui.${name}`),
  ];
  assert.deepEqual(manifest.contributes.commands.map((each) => each.command).sort(), registered.sort());
});

test("the view can be opened in any window, and the first words that a newcomer reads are plain", () => {
  assert.deepEqual(
    manifest.contributes.views.uclens.map((view) => view.when),
    [undefined],
  );
  const first = Object.entries(catalogue("package.nls.json")).filter(([key]) =>
    /^(?:command|welcome|walkthrough)\./.test(key),
  );
  assert.deepEqual(
    first.filter(([, text]) => /\b(?:ledgers?|sync|modes?|stale|up to date)\b/i.test(text)),
    [],
  );
});

test("a workspace can set neither the server, the provider, the API address nor a key", () => {
  const { properties } = manifest.contributes.configuration;
  const scoped = (scope?: string) => Object.keys(properties).filter((key) => properties[key]?.scope === scope);
  assert.deepEqual(scoped(undefined).sort(), ["uclens.jobs", "uclens.language", "uclens.model"]);
  // A remote window ignores the user's settings of scope `machine`.
  assert.deepEqual(scoped("application").sort(), ["uclens.apiBaseUrl", "uclens.provider"]);
  assert.deepEqual(scoped("machine"), ["uclens.serverPath"]);
});

test("the extension takes the server that it carries, and none of 0.1, which may ignore the provider", () => {
  assert.deepEqual(matches(read("../server/uclens/__init__.py"), /__version__ = "(.+)"/g), [manifest.version]);
  assert.ok(isCompatible(manifest.version, manifest.version));
  assert.ok(!isCompatible("0.1.0", manifest.version));
});
