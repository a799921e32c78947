require("./gone.js");

// WANT fail
it("is in a file that does not load", () => {});
