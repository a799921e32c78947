# @trace.id: SHOP-12-UC3
# @trace.title: Choose delivery
# @trace.revision: 1
# @trace.domain: checkout
# @trace.platform: web
# @trace.service: —
# @trace.module: python-service
# @trace.status: draft
# @trace.author: AI-generated
# @trace.created_at: 2026-12-26
# @trace.prd: SHOP-12
# @trace.prd_version: 1.2
# @trace.bdd_version: 1.1
# @trace.business_rules: SHOP-12-UC3-BR8, SHOP-12-UC3-BR9, SHOP-12-UC3-BR10
# @uclens.format: 1
# @uclens.highest: 13
# @uclens.context: section=3c635e03 conventions=c7f3a2fa assumptions=fd9d0ec9
# @uclens.covered: AC8=5629d938.a21c AC9=0b31116e.dd53 AC10=1ad95cd2.ae14 BR8=4549347a BR9=4ed15973 BR10=154d8036
# @uclens.covered: S2:offline=7531837f AC-UI3=a35cc889.a21c AC-UI4=8c353984
# @uclens.scenarios: SC1=1.0/38196b80/7f6ace22 SC2=1.0/ad3b949f/623b4e01 SC3=1.0/ee40e4f3/cc67ab32
# @uclens.scenarios: SC4=1.0/de1ad35a/74a8bbfc SC5=1.0/9069d887/0513d6e2 SC6=1.0/cfbd6427/0e841b60
# @uclens.scenarios: SC7=1.0/c45714d8/ad4bdc27 SC8=1.0/86e75d7a/6184f344 SC9=1.0/815ebd79/85788adf
# @uclens.scenarios: SC10=1.0/e6a841fe/c2e45a2d SC11=1.0/04f45bca/d13a7142 SC13=1.0/d11e7e06/83171fad
# @uclens.text: 0441ff 23e312 28809a 387e86 5f02ba 988657 a14093 a7e17f b1b6c3 e68c6a
# @uclens.waive: S2:offline — checked in the design review

Feature: Choose delivery
  As a shopper
  I want to say where my books should go and how soon they should arrive
  So that I know the delivery date and the order total before I pay

  # GROUP 1: Standard delivery

  # Side-effects: The address and the delivery method are saved.
  # Covers: AC8
  # @trace.scenario: SHOP-12-UC3-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC3-BR8
  @happy
  Scenario Outline: Standard delivery costs 25,000 VND when the books cost less than 500,000 VND
    Given a shopper at the checkout with a subtotal of <subtotal> VND and no discount code
    And the shopper has given an address in Da Nang with the phone number 0912345678
    When the shopper clicks "Standard"
    Then the shopper sees a delivery fee of 25,000 VND
    And the shopper sees an order total of <order total> VND

    Examples:
      | subtotal | order total |
      | 200,000  | 225,000     |
      | 499,999  | 524,999     |

  # Covers: AC8
  # @trace.scenario: SHOP-12-UC3-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC3-BR8
  @alternative
  Scenario Outline: Standard delivery is free when the books cost 500,000 VND or more after any discount
    Given a shopper at the checkout with a subtotal of <subtotal> VND and <discount> applied
    And the shopper has given an address in Da Nang with the phone number 0912345678
    When the shopper clicks "Standard"
    Then the shopper sees that standard delivery is free
    And the shopper sees an order total of <order total> VND

    Examples:
      | subtotal | discount            | order total |
      | 500,000  | no discount code    | 500,000     |
      | 625,000  | a 20% discount code | 500,000     |
      | 800,000  | a 10% discount code | 720,000     |

  # Covers: AC8
  # @trace.scenario: SHOP-12-UC3-SC3
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC3-BR8
  @edge
  Scenario: Standard delivery is charged when a discount takes the books below 500,000 VND
    Given a shopper at the checkout with a subtotal of 550,000 VND and a 10% discount code applied
    And the shopper has given an address in Da Nang with the phone number 0912345678
    When the shopper clicks "Standard"
    Then the shopper sees a delivery fee of 25,000 VND
    And the shopper sees an order total of 520,000 VND

  # Covers: —
  # @trace.scenario: SHOP-12-UC3-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC3-BR8
  @happy
  Scenario Outline: Standard delivery takes 4 working days
    Given today is <today> in Vietnam
    And a shopper at the checkout with one book in the cart
    And the shopper has given an address in Da Nang with the phone number 0912345678
    When the shopper clicks "Standard"
    Then the shopper sees that the delivery date is <delivery day>

    Examples:
      | today    | delivery day              |
      | Monday   | Friday of the same week   |
      | Tuesday  | Monday of the next week   |
      | Saturday | Thursday of the next week |

  # GROUP 2: Express delivery

  # Covers: —
  # @trace.scenario: SHOP-12-UC3-SC5
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC3-BR9
  @alternative
  Scenario Outline: Express delivery to Hanoi or Ho Chi Minh City costs 45,000 VND
    Given a shopper at the checkout with a subtotal of 200,000 VND and no discount code
    And the shopper has given an address in <city> with the phone number 0912345678
    When the shopper clicks "Express"
    Then the shopper sees a delivery fee of 45,000 VND
    And the shopper sees an order total of 245,000 VND

    Examples:
      | city             |
      | Hanoi            |
      | Ho Chi Minh City |

  # Covers: —
  # @trace.scenario: SHOP-12-UC3-SC6
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC3-BR9
  @edge
  Scenario: Express delivery is still charged when the books qualify for free standard delivery
    Given a shopper at the checkout with a subtotal of 500,000 VND and no discount code
    And the shopper has given an address in Hanoi with the phone number 0912345678
    When the shopper clicks "Express"
    Then the shopper sees a delivery fee of 45,000 VND
    And the shopper sees an order total of 545,000 VND

  # Covers: —
  # @trace.scenario: SHOP-12-UC3-SC7
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC3-BR9
  @alternative
  Scenario Outline: Express delivery arrives on the next working day
    Given today is <today> in Vietnam
    And a shopper at the checkout with one book in the cart
    And the shopper has given an address in Hanoi with the phone number 0912345678
    When the shopper clicks "Express"
    Then the shopper sees that the delivery date is <delivery day>

    Examples:
      | today    | delivery day            |
      | Thursday | Friday of the same week |
      | Friday   | Monday of the next week |
      | Saturday | Monday of the next week |

  # Covers: AC9
  # @trace.scenario: SHOP-12-UC3-SC8
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC3-BR9
  @negative
  Scenario: Express delivery is refused outside Hanoi and Ho Chi Minh City
    Given a shopper at the checkout with a subtotal of 200,000 VND and no discount code
    And the shopper has given an address in Da Nang with the phone number 0912345678
    And standard delivery is chosen, with an order total of 225,000 VND
    When the shopper clicks "Express"
    Then the shopper sees "Express delivery is not available for this address"
    And the shopper sees that standard delivery is still chosen
    And the shopper still sees an order total of 225,000 VND

  # GROUP 3: Recipient's phone number

  # Covers: —
  # @trace.scenario: SHOP-12-UC3-SC9
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC3-BR10
  @happy
  Scenario: An address with a 10-digit phone number starting with 0 is accepted
    Given a shopper at the checkout with one book in the cart
    And the shopper has entered the name Nguyen Lan, the email lan@example.com, the street 12 Hang Bong and the city Hanoi
    When the shopper submits the address with the phone number 0912345678
    Then the shopper sees the address at the checkout with the phone number 0912345678
    And the shopper does not see "Enter a 10-digit phone number"

  # Covers: AC10
  # @trace.scenario: SHOP-12-UC3-SC10
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC3-BR10
  @negative
  Scenario Outline: An address without a valid phone number is refused
    Given a shopper at the checkout with one book in the cart
    And the shopper has entered the name Nguyen Lan, the email lan@example.com, the street 12 Hang Bong and the city Hanoi
    When the shopper submits the address with <phone entry>
    Then the shopper sees "Enter a 10-digit phone number"

    Examples:
      | phone entry                                              |
      | the 9-digit phone number 091234567                       |
      | the 11-digit phone number 09123456789                    |
      | the phone number 1912345678, which does not start with 0 |
      | the phone number 09123A5678, which contains a letter     |
      | no phone number                                          |

  # GROUP 4: Changes during checkout

  # Covers: AC-UI3
  # @trace.scenario: SHOP-12-UC3-SC11
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC3-BR8, SHOP-12-UC3-BR9
  @alternative
  Scenario Outline: The order total changes as soon as another delivery method is chosen
    Given a shopper at the checkout with a subtotal of 300,000 VND and no discount code
    And the shopper has given an address in Hanoi with the phone number 0912345678
    And "<old method>" is chosen, with an order total of <old total> VND
    When the shopper clicks "<new method>"
    Then the shopper sees the order total change to <new total> VND with no further action

    Examples:
      | old method | old total | new method | new total |
      | Standard   | 325,000   | Express    | 345,000   |
      | Express    | 345,000   | Standard   | 325,000   |

  # Covers: AC-UI4
  # @trace.scenario: SHOP-12-UC3-SC13
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  @alternative
  Scenario: Going back from the checkout shows the cart as it was left
    Given a shopper whose cart holds 2 copies of "The Tale of Kieu" at 100,000 VND each, with a 10% discount code applied
    And the shopper has opened the checkout
    When the shopper goes back to the cart
    Then the shopper sees 2 copies of "The Tale of Kieu" in the cart
    And the shopper sees a subtotal of 200,000 VND and a discount of 20,000 VND

# === PRD COVERAGE ===
#   AC8 → SC1, SC2, SC3
#   AC9 → SC8
#   AC10 → SC10
#   SHOP-12-UC3-BR8 → SC1, SC2, SC3, SC4, SC11
#   SHOP-12-UC3-BR9 → SC5, SC6, SC7, SC8, SC11
#   SHOP-12-UC3-BR10 → SC9, SC10
#   AC-UI3 → SC11
#   AC-UI4 → SC13
