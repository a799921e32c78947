import assert from "node:assert/strict";
import { test } from "node:test";
import { withoutIcons, withoutLinks } from "../src/editor/text";
import { looksLikePrd } from "../src/grammar";

test("a PRD id or a ticketed heading, however typed, wakes the server", () => {
  const texts = [
    "# Pay\r\n\r\n#### SHOP-12-UC1: Pay by card\r\n",
    "####SHOP-12-UC1 Pay",
    "### **R8.3-uc02 – Trả sách**",
    "**PAY-UC1: Pay**",
    "\ufeff| **PRD ID** | LIB-4 |",
    "---\nprd_id: LIB-4\n---",
    "| Mã PRD | LIB-4 |".normalize("NFD"),
  ];
  assert.deepEqual(
    texts.filter((text) => !looksLikePrd("/a/b.md", text)),
    [],
  );
});

test("so does a document of another shape", () => {
  assert.ok(looksLikePrd("/a/.kiro/specs/hire/requirements.md", "### Requirement 1"));
  for (const text of ["### US-XE-001: Thuê xe", "### Story 1.1: Hire", "- **Luồng cơ bản:**".normalize("NFD")]) {
    assert.ok(looksLikePrd("/a/b.md", text), text);
  }
});

test("other Markdown does not", () => {
  for (const text of ["", "# Notes\n\nFixed SHOP-12-UC1 today.", "Give each a PRD ID: it helps.", "# Sauce-UCLA"]) {
    assert.equal(looksLikePrd("/a/b.md", text), false, text);
  }
  assert.equal(looksLikePrd("C:\\specs\\pay\\design-spec\\web.md", "| PRD ID | SHOP-12 |"), false);
});

test("a PRD's words make no link and no icon", () => {
  assert.equal(withoutLinks("UC1: [pay](command:uclens.showLog)"), "UC1: [pay] (command:uclens.showLog)");
  assert.doesNotMatch(withoutIcons("costs $(zap) and $(bug)"), /\$\(/);
});
