// WANT pass
it.for<[number, string]>([[1, "one"]])("spells %i as %s", ([count]: [number, string]) => {});

// WANT not_run
it.fails("is expected to fail", () => expect(1).toBe(2));

// WANT not_run
it.skipIf(true)("is skipped here", () => {});

describe("with a hook that fails", () => {
  afterAll(() => {
    throw new Error("planted");
  });

  // WANT fail
  it("passes by itself", () => {});
});
