import assert from "node:assert/strict";
import { test } from "node:test";
import { freeName, freeTicket } from "../src/commands/newPrd";

test("a name that is taken gets the first free number", async () => {
  const isTaken = (name: string) => Promise.resolve(["a.b.md", "a.b-2.md", "c"].includes(name));
  const names = await Promise.all(["new.md", "a.b.md", "c"].map((name) => freeName(name, isTaken)));
  assert.deepEqual(names, ["new.md", "a.b-3.md", "c-2"]);
});

test("a new ticket follows the highest with the commonest prefix", () => {
  const texts = ["| **PRD ID** | SHOP-9 |", "#### PAY-70-UC1: Pay", "| Mã PRD | SHOP-15 |".normalize("NFD"), "SHOP-99"];
  assert.equal(freeTicket(texts), "SHOP-16");
});

test("it keeps the zeros in front", () => {
  assert.equal(freeTicket(["---\nprd_id: My-App-02\n---"]), "My-App-03");
});

test("without a numbered ticket there is none to follow", () => {
  assert.equal(freeTicket(["# Notes", "#### PAY-UC1: Pay"]), undefined);
});
