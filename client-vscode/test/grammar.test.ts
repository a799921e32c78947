/** Holds the extension's copies of the grammar to the samples that the server's tests also read. */

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import samples from "../../tests/grammar_samples.json";
import manifest from "../package.json";
import {
  CONTEXT_FILE,
  endOfHeader,
  isCancel,
  looksLikePrd,
  mayHaveTag,
  numberedTicketIn,
  shortId,
} from "../src/grammar";
import colours from "../syntaxes/gherkin.tmLanguage.json";

test("every PRD that the server reads wakes it", () => {
  const missed = samples.prds.filter(({ path, text }) => !looksLikePrd(path, text)).map(({ why }) => why);
  assert.deepEqual(missed, []);
});

test("so does every label of criteria or of a flow", () => {
  const wakes = (label: string) => looksLikePrd("docs/bike.md", samples.labelledPrd.replace("LABEL", label));
  assert.deepEqual(
    samples.labels.filter((label) => !wakes(label)),
    [],
  );
});

test("so does a whole document of each shape, wherever it lies", () => {
  const folder = join("..", samples.prdFolder);
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".md"));
  assert.ok(names.length > 0);
  assert.deepEqual(
    names.filter((name) => !looksLikePrd("a.md", readFileSync(join(folder, name), "utf8"))),
    [],
  );
});

test("Markdown that is plainly no PRD lets the server sleep", () => {
  const woken = samples.otherMarkdown.filter(({ path, text }) => looksLikePrd(path, text)).map(({ why }) => why);
  assert.deepEqual(woken, []);
});

test("a numbered ticket is the one that the server reads", () => {
  const wrong = samples.prds.filter(({ text, ticket }) => {
    const found = numberedTicketIn(text);
    return (found && found.prefix + found.digits) !== ticket;
  });
  assert.deepEqual(
    wrong.map(({ why }) => why),
    [],
  );
});

test("a use case's id is shortened to its last part", () => {
  assert.deepEqual(
    samples.useCaseIds.map(({ id }) => shortId(id)),
    samples.useCaseIds.map(({ short }) => short),
  );
});

test("the server is asked about each line of code that has a tag, and not about plain ones", () => {
  assert.deepEqual([...samples.taggedCode, ...samples.untaggedCode].filter(mayHaveTag), samples.taggedCode);
});

test("a feature's header ends at the tags above its title", () => {
  for (const { text, titleLine, tagLines } of samples.features) assert.equal(endOfHeader(text), titleLine - tagLines);
});

test("each Gherkin keyword of a language that uclens writes is coloured", () => {
  const keywordIn = (line: string) => {
    const rules = colours.patterns.filter(({ captures }) => captures?.[1].name.startsWith("keyword."));
    return rules.map(({ match }) => new RegExp(match!).exec(line)?.[1]).find(Boolean);
  };
  for (const { titles, steps } of Object.values(samples.gherkinKeywords)) {
    assert.deepEqual(
      titles.map((title) => keywordIn(`  ${title}: Pay`)),
      titles,
    );
    assert.deepEqual(
      steps.map((step) => keywordIn(`    ${step} a cart`)),
      steps,
    );
  }
});

test("the server's Cancel is known in each language", () => {
  const words = Object.values(samples.cancel);
  assert.deepEqual([...words, "Continue"].filter(isCancel), words);
});

test("the extension looks for the project context where the server does", () => {
  assert.equal(CONTEXT_FILE, samples.contextFile);
  assert.ok(manifest.activationEvents.includes(`workspaceContains:**/${samples.contextFile}`));
});
