import assert from "node:assert/strict";
import { test } from "node:test";
import { Clicks } from "../src/editor/bursts";

function ran(...presses: [at: number, command: string, ucId: string][]): string[] {
  let now = 0;
  const clicks = new Clicks(() => now);
  const done: string[] = [];
  for (const [at, command, ucId] of presses) {
    now = at;
    clicks.once(`uclens.${command}`, { uri: "file:///prd.md", ucId }, () => done.push(`${command} ${ucId}`));
  }
  return done;
}

test("a double click runs once, and does not cancel what it started", () => {
  assert.deepEqual(ran([0, "generateBdd", "UC1"], [200, "generateBdd", "UC1"]), ["generateBdd UC1"]);
  assert.deepEqual(ran([0, "generateBdd", "UC1"], [200, "cancel", "UC1"]), ["generateBdd UC1"]);
});

test("a later click, or one on another use case, counts", () => {
  assert.equal(ran([0, "generateBdd", "UC1"], [600, "cancel", "UC1"]).length, 2);
  assert.equal(ran([0, "generateBdd", "UC1"], [200, "generateBdd", "UC2"]).length, 2);
});
