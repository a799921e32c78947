# @trace.id: SHOP-12-UC1
# @trace.title: Add a book to the cart
# @trace.revision: 1
# @trace.domain: checkout
# @trace.platform: web
# @trace.service: —
# @trace.module: python-service
# @trace.status: approved
# @trace.author: AI-generated
# @trace.created_at: 2026-12-28
# @trace.prd: SHOP-12
# @trace.prd_version: 1.2
# @trace.bdd_version: 1.0
# @trace.business_rules: SHOP-12-UC1-BR1, SHOP-12-UC1-BR2, SHOP-12-UC1-BR3
# @uclens.format: 2
# @uclens.prd: section=13346eed-1c291 conventions=c7f3a2fa-11c1a assumptions=e3b0c442 overview=60d35357 wireframe=8bcad29b chapters=d138bb7e covered=AC1,AC2,AC3,AC-UI1,BR1,BR2,BR3,S1:empty,S1:loading
# @uclens.written: highest=11 scenarios=1-11 lines=05597c,0f7fa1,23e312,37e133,64ad6c,9fcd5d,adfa4a,bf01ba,ca821f,e327f8

Feature: Add a book to the cart
  As a shopper
  I want to add copies of a book to my cart
  So that I can buy the books I have chosen on the website

  # GROUP 1: Adding books

  # Covers: AC1
  # @trace.scenario: SHOP-12-UC1-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC1-BR1
  # @uclens.scenario: 1.0/3e12c34c/cea2d6cc AC1=9da86885-28d5d BR1=4d132f76-2cdf6
  @happy
  Scenario: A book in stock appears in the cart with its subtotal
    Given the catalogue lists "The Silent River" at 120,000 VND with 10 copies in stock
    And the shopper's cart is empty
    And the shopper is on the page of "The Silent River"
    When the shopper clicks "Add to cart"
    Then the shopper sees one cart line, for "The Silent River" at 120,000 VND with quantity 1
    And the shopper sees a subtotal of 120,000 VND

  # Covers: AC1
  # @trace.scenario: SHOP-12-UC1-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC1-BR1
  # @uclens.scenario: 1.0/df178dc0/ee6ac277 AC1=9da86885-28d5d BR1=4d132f76-2cdf6
  @alternative
  Scenario: A book already in the cart gets a higher quantity on the same cart line
    Given the catalogue lists "The Silent River" at 120,000 VND with 10 copies in stock
    And the shopper's cart holds only 1 copy of "The Silent River"
    And the shopper is on the page of "The Silent River"
    When the shopper clicks "Add to cart"
    Then the shopper sees one cart line, for "The Silent River" with quantity 2
    And the shopper sees a subtotal of 240,000 VND

  # Covers: AC1
  # @trace.scenario: SHOP-12-UC1-SC3
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC1-BR1, SHOP-12-UC1-BR2
  # @uclens.scenario: 1.0/0cdf42e3/efd82bce AC1=9da86885-28d5d BR1=4d132f76-2cdf6 BR2=57077eb0-c1312
  @alternative
  Scenario: A different book gets its own cart line even when another is at the copy limit
    Given the shopper's cart holds only 5 copies of "The Silent River" at 120,000 VND each
    And the catalogue lists "Autumn in Hanoi" at 85,000 VND with 10 copies in stock
    And the shopper is on the page of "Autumn in Hanoi"
    When the shopper clicks "Add to cart"
    Then the shopper sees two cart lines: "The Silent River" with quantity 5 and "Autumn in Hanoi" with quantity 1
    And the shopper sees a subtotal of 685,000 VND

  # GROUP 2: Copy limit

  # Covers: —
  # @trace.scenario: SHOP-12-UC1-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC1-BR2
  # @uclens.scenario: 1.0/7bd6fe1b/02f7da3c BR2=57077eb0-c1312
  @edge
  Scenario: A fifth copy of a book is accepted
    Given the catalogue lists "The Silent River" at 120,000 VND with 10 copies in stock
    And the shopper is viewing a cart that holds only 4 copies of "The Silent River"
    When the shopper clicks "Add a copy"
    Then the shopper sees "The Silent River" with quantity 5
    And the shopper sees a subtotal of 600,000 VND

  # Covers: AC2
  # @trace.scenario: SHOP-12-UC1-SC5
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC1-BR2
  # @uclens.scenario: 1.0/618d8792/be1c317a AC2=94c96182-50809 BR2=57077eb0-c1312
  @negative
  Scenario: A sixth copy of a book is refused
    Given the catalogue lists "The Silent River" at 120,000 VND with 10 copies in stock
    And the shopper is viewing a cart that holds only 5 copies of "The Silent River"
    When the shopper clicks "Add a copy"
    Then the shopper sees "You can buy up to 5 copies of a book"
    And the shopper still sees quantity 5 and a subtotal of 600,000 VND

  # GROUP 3: Stock limit

  # Covers: —
  # @trace.scenario: SHOP-12-UC1-SC6
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC1-BR3
  # @uclens.scenario: 1.0/3737c470/660535d2 BR3=e23fd0ee-f2ce6
  @edge
  Scenario: The last copy in stock is accepted
    Given the catalogue lists "The Silent River" at 120,000 VND with 3 copies in stock
    And the shopper is viewing a cart that holds only 2 copies of "The Silent River"
    When the shopper clicks "Add a copy"
    Then the shopper sees "The Silent River" with quantity 3
    And the shopper sees a subtotal of 360,000 VND

  # Covers: AC3
  # @trace.scenario: SHOP-12-UC1-SC7
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC1-BR3
  # @uclens.scenario: 1.0/8a807ff5/849456ee AC3=b43b16e9-7ddbc BR3=e23fd0ee-f2ce6
  @negative
  Scenario: A copy beyond the stock is refused
    Given the catalogue lists "The Silent River" at 120,000 VND with 3 copies in stock
    And the shopper is viewing a cart that holds only 3 copies of "The Silent River"
    When the shopper clicks "Add a copy"
    Then the shopper sees "Not enough copies in stock"
    And the shopper still sees quantity 3 and a subtotal of 360,000 VND

  # Covers: AC3
  # @trace.scenario: SHOP-12-UC1-SC8
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC1-BR3
  # @uclens.scenario: 1.0/2067e7ca/29f90ff0 AC3=b43b16e9-7ddbc BR3=e23fd0ee-f2ce6
  @negative
  Scenario: The stock message is shown when both limits are passed
    Given the catalogue lists "The Silent River" at 120,000 VND with 5 copies in stock
    And the shopper is viewing a cart that holds only 5 copies of "The Silent River"
    When the shopper clicks "Add a copy"
    Then the shopper sees "Not enough copies in stock"
    And the shopper does not see "You can buy up to 5 copies of a book"
    And the shopper still sees quantity 5 and a subtotal of 600,000 VND

  # GROUP 4: Cart display

  # Covers: S1:loading
  # @trace.scenario: SHOP-12-UC1-SC9
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/1d2d7101/05c01b74 BR1=4d132f76-2cdf6 S1:loading=1ebc73ff-22106
  @edge
  Scenario: Another copy cannot be added until the new subtotal appears
    Given the catalogue lists "The Silent River" at 120,000 VND with 10 copies in stock
    And the shopper is viewing a cart that holds only 1 copy of "The Silent River"
    And the website is responding slowly
    When the shopper clicks "Add a copy"
    Then the shopper sees "Add a copy" disabled while the copy is being added
    And the shopper sees "Add a copy" enabled again once the subtotal of 240,000 VND appears

  # Covers: AC-UI1
  # @trace.scenario: SHOP-12-UC1-SC10
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/5d6aaaf4/04fd83b4 AC-UI1=e420c089-287d4 BR1=4d132f76-2cdf6
  @happy
  Scenario: The count on the cart icon rises as soon as a copy is added
    Given the catalogue lists "The Silent River" with 10 copies in stock
    And the shopper's cart is empty
    And the shopper is on the page of "The Silent River"
    When the shopper clicks "Add to cart"
    Then the shopper sees the count on the cart icon rise to 1 as soon as the copy is added

  # Covers: S1:empty
  # @trace.scenario: SHOP-12-UC1-SC11
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/b55c75b7/197ecaf5 S1:empty=5d47dfaa-0af8a
  @edge
  Scenario: An empty cart invites the shopper to browse and offers no checkout
    Given the shopper's cart is empty
    When the shopper opens the cart
    Then the shopper sees "Your cart is empty"
    And the shopper sees a "Browse books" link
    And the shopper sees no "Check out" button

# === PRD COVERAGE ===
#   AC1 → SC1, SC2, SC3
#   AC2 → SC5
#   AC3 → SC7, SC8
#   SHOP-12-UC1-BR1 → SC1, SC2, SC3
#   SHOP-12-UC1-BR2 → SC3, SC4, SC5
#   SHOP-12-UC1-BR3 → SC6, SC7, SC8
#   S1:loading → SC9
#   S1:empty → SC11
#   AC-UI1 → SC10
