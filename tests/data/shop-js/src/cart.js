const MAX_COPIES = 5;

/** A refusal, whose message is shown to the shopper as it is. */
export class ShopError extends Error {}

/** One shopper's cart. The web pages, in another repository, show what it returns. */
export class Cart {
  #catalogue;
  #quantities = new Map();

  /** `catalogue` is a Map from a title to its `{ price, stock }`. */
  constructor(catalogue) {
    this.#catalogue = catalogue;
  }

  // @trace.implements=SHOP-12-UC1-SC1
  // @trace.implements=SHOP-12-UC1-SC2
  // @trace.implements=SHOP-12-UC1-SC3
  // @trace.implements=SHOP-12-UC1-SC4
  // @trace.implements=SHOP-12-UC1-SC5
  // @trace.implements=SHOP-12-UC1-SC6
  // @trace.implements=SHOP-12-UC1-SC7
  // @trace.implements=SHOP-12-UC1-SC8
  // @trace.implements=SHOP-12-UC1-SC10
  addBook(title, quantity = 1) {
    const total = (this.#quantities.get(title) ?? 0) + quantity;
    if (total > this.#catalogue.get(title).stock) throw new ShopError("Not enough copies in stock");
    if (total > MAX_COPIES) throw new ShopError(`You can buy up to ${MAX_COPIES} copies of a book`);
    this.#quantities.set(title, total);
  }

  lines() {
    return [...this.#quantities].map(([title, quantity]) => ({ title, quantity, price: this.#catalogue.get(title).price }));
  }

  subtotal() {
    return this.lines().reduce((sum, line) => sum + line.price * line.quantity, 0);
  }

  copyCount() {
    return this.lines().reduce((sum, line) => sum + line.quantity, 0);
  }
}
