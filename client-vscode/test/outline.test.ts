import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { firstScenario, indentedBlocks, toolComments } from "../src/editor/outline";

const FULL = `# @trace.id: SHOP-12-UC4
# @trace.status: draft
# @uclens.question: AC2 — How many?
# @uclens.format: 2
# @uclens.prd: covered=AC12

Feature: Pay by card
  Background:
    Given a shopper

  # Covers: AC12
  # @trace.scenario: SHOP-12-UC4-SC7
  # @uclens.scenario: 1.0/7a53a56f/6e95db58
  # @uclens.review: AC12
  # @uclens.suggestion: | Given a card
  @negative
  Scenario: A declined card
    Given a note
# a remark
      """
      # @trace.id: only text
      """

  # @trace.scenario: loans-UC1-SC2 covers: AC1
  # @uclens.scenario: 1.0/1b6362a5/f6877808
  Kịch bản: Mượn sách
    Cho một độc giả
# @uclens.link: proves
# @uclens.waive: AC3 — by hand`.split("\n");

test("comments for tools are found in runs, without those for people and those in a doc string", () => {
  assert.deepEqual(toolComments(FULL), [
    { first: 0, last: 1, head: 0, key: "@trace.id" },
    { first: 3, last: 4, head: 3, key: "@uclens.format" },
    { first: 11, last: 12, head: 11, key: "SC7" },
    { first: 24, last: 24, head: 23, key: "SC2" },
  ]);
});

test("a lone comment never folds under a line that a person is to delete", () => {
  const [run] = toolComments(["# @uclens.review: AC1", "# @uclens.scenario: 1.0/1b6362a5/f6877808"]);
  assert.equal(run?.head, 1);
});

test("every comment that the server takes for state is for tools", () => {
  const source = readFileSync("../server/uclens/features/state.py", "utf8");
  const names = /STATE_LINE = [^]*?\(\?:([\w|"\sr]+)\)/.exec(source)?.[1]?.replace(/"\s+r"/g, "");
  assert.ok(names);
  for (const name of names.split("|")) assert.equal(toolComments([`# @uclens.${name}: x`]).length, 1, name);
});

test("a scenario folds from its title to its last step, and leaves the next one's comments", () => {
  const blocks = indentedBlocks(FULL).map(({ first, last }) => `${first}-${last}`);
  assert.deepEqual(blocks, ["6-26", "7-8", "16-21", "17-21", "25-26"]);
});

test("the first scenario is found in either language, and not in a comment", () => {
  assert.equal(firstScenario(FULL), 16);
  assert.equal(firstScenario(FULL.slice(17)), 8);
  assert.equal(firstScenario(["# Scenario: gone", "Feature: Pay"]), -1);
});
