// WANT fail
it.each([6, 7])("refuses loan %i", (count) => expect(count).toBe(6));

// WANT pass
it("refuses loan 8", () => {});

// WANT pass
test.each([{ shelf: { name: "main" }, days: 14 }])("lends from $shelf.name for $days days, 100%% of them", () => {});

// WANT fail
it.each`
  books | fine
  ${1}  | ${2}
  ${2}  | ${5}
`("charges $fine for $books", ({ books, fine }) => expect(fine).toBe(books * 2));

describe.each(["adult", "child"])("a card for an %s", (age) => {
  // WANT pass
  it.concurrent("is free", async () => {});

  // WANT fail
  it("needs no parent", () => expect(age).toBe("adult"));
});

// WANT pass
it.each([1, 2])("has one title for each row", () => {});

// WANT not_run
it.todo("is still to be written");

// WANT not_run
describe.skip("is left out", () => {
  it("as a whole", () => {});
});
