// WANT pass
it("finds a book", () => {});

// WANT pass
it("is in two files", () => {});
