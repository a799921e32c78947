import { expect, test } from "@playwright/test";

test.describe.serial("loans", () => {
  // WANT pass
  test("lends a book", { tag: "@fast" }, async () => {
    await test.step("opens the page", async () => {});
  });

  test.describe(() => {
    // WANT not_run
    test.fail("is expected to fail", async () => expect(1).toBe(2));
  });
});

// WANT fail
test("lends a book", async ({}, info) => expect(info.project.name).toBe("desktop"));

// WANT not_run
test("is for some other day", async () => {
  test.skip(true, "not today");
});
