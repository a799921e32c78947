const assert = require("node:assert");

exports.behavesLikeAShelf = (days) => {
  // WANT pass
  it("sets a due date", () => {});

  // WANT fail
  it("lends for a week or more", () => assert(days >= 7));
};
