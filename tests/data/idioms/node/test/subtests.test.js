const assert = require("node:assert");
const test = require("node:test");

// WANT fail
test("a reservation", async (t) => {
  // WANT pass
  await t.test("is made", () => {});

  // WANT fail
  await t.test("lapses", () => assert.fail("planted"));
});

// The report does not list this failure.
// WANT nothing
test("a transfer", async (t) => {
  await t.test("is sent", () => {});
  assert.fail("planted");
});

// WANT not_run
test("is still to be written", { todo: true }, () => {});

// WANT pass
test("has options", { timeout: 10_000 }, () => {});
