// Models that a test drives through the files of `standInModel.folder`. Without that setting there are none.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { setTimeout } = require("node:timers/promises");
const vscode = require("vscode");

const folder = () => vscode.workspace.getConfiguration("standInModel").get("folder");
const file = (name) => join(folder(), name);
const model = (name, maxInputTokens) => ({
  id: name,
  name,
  family: name,
  version: "1",
  maxInputTokens,
  maxOutputTokens: 16000,
  capabilities: {},
});

/** Fails with quota.txt. Else it begins a reply, and goes on with reply.txt once that is there, even if cancelled. */
async function respond(_model, messages, _options, progress) {
  writeFileSync(file("prompt.txt"), messages[0].content[0].value);
  if (existsSync(file("quota.txt")))
    throw Object.assign(new Error(readFileSync(file("quota.txt"), "utf8")), { name: "ChatQuotaExceeded" });
  progress.report(new vscode.LanguageModelTextPart("Here they are:\n"));
  while (!existsSync(file("reply.txt"))) await setTimeout(100);
  for (const part of readFileSync(file("reply.txt"), "utf8").match(/[^]{1,200}/gu))
    progress.report(new vscode.LanguageModelTextPart(part));
  writeFileSync(file("finished"), "");
}

exports.activate = (context) =>
  context.subscriptions.push(
    vscode.lm.registerLanguageModelChatProvider("stand-in", {
      provideLanguageModelChatInformation: () => (folder() ? [model("Large", 128000), model("Small", 100)] : []),
      provideLanguageModelChatResponse: respond,
      provideTokenCount: async (_model, text) => Math.ceil(text.length / 4),
    }),
  );
