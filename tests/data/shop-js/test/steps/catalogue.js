import { Before, Given, defineParameterType } from "@cucumber/cucumber";

defineParameterType({
  name: "vnd",
  regexp: /[\d,]+ VND/,
  transformer: (text) => Number(text.replace(/\D/g, "")),
});

Before(function () {
  this.catalogue = new Map();
});

Given("the catalogue lists {string} at {vnd} with {int} copies in stock", function (title, price, stock) {
  this.catalogue.set(title, { price, stock });
});
