const assert = require("node:assert");
const { behavesLikeAShelf } = require("./shelves.js");

// WANT pass
it("lends a book", () => {});

// WANT fail
it(
  "has its title on the next line",
  () => assert.fail("planted"),
);

// WANT pass
it('từ chối "cuốn" thứ sáu, it\'s <late> & 5 > 4', () => {});

describe("sixth loan", () => {
  // WANT pass
  it("is answered", () => {});

  // WANT not_run
  it.skip("is logged", () => {});
});

describe("first loan", () => {
  // WANT fail
  it("is answered", () => assert.fail("planted"));

  it("is logged", () => {});
});

// WANT fail
describe("renewals", () => {
  it("renews once", () => {});
  describe("twice", () => {
    it("is refused", () => assert.fail("planted"));
  });
});

/** WANT pass */
describe("returns", () => {
  it("takes a book back", () => {});
  it("takes " + "two back", () => {});
});

for (const days of [1, 30]) {
  // WANT fail
  it(`fines ${days} days`, () => assert(days < 30));

  // WANT pass
  it(`reminds after ${days} days`, () => {});
}

// WANT pass
it("fines 0 days", () => {});

["card", "cash"].forEach((means) => {
  describe(`paying by ${means}`, () => {
    // WANT fail
    it("clears the debt", () => assert.equal(means, "card"));
  });
});

describe("main shelf", () => behavesLikeAShelf(14));
describe("short shelf", () => behavesLikeAShelf(3));

describe("twins", () => {
  // WANT fail
  it("share a title", () => {});
  it("share a title", () => assert.fail("planted"));

  // WANT pass
  it("both pass", () => {});
  it("both pass", () => {});
});

describe("holds", () => {
  // WANT not_run
  describe("of a branch", () => {
    it("are kept", () => {});
    if (process.env.NEVER_SET) it("are sent on", () => {});
  });
});
