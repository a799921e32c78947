it("is in two files", () => {});
