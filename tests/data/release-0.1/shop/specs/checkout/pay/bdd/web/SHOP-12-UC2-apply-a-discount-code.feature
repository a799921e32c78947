# @trace.id: SHOP-12-UC2
# @trace.title: Apply a discount code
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
# @trace.business_rules: SHOP-12-UC2-BR4, SHOP-12-UC2-BR5, SHOP-12-UC2-BR6, SHOP-12-UC2-BR7
# @uclens.format: 1
# @uclens.highest: 13
# @uclens.context: section=25a38161 conventions=c7f3a2fa assumptions=e3b0c442
# @uclens.covered: AC4=61d74b4b.9543 AC5=46d5417e.5ea7 AC6=0b6f6956.de2b AC7=80ab7a58.5f2d BR4=2e35f2d5 BR5=aeb946e7
# @uclens.covered: BR6=9cdbb3a0 BR7=f2900f5c S1:error=a4fffea1.5ea7 AC-UI2=9c8cc1c1.9543
# @uclens.scenarios: SC1=1.0/692f3bdb/8ada707e SC2=1.0/b039db2c/e6c58a14 SC3=1.0/c7638af8/d3ad6349
# @uclens.scenarios: SC4=1.0/c361bce5/c656bcc1 SC5=1.0/a05400f2/67034282 SC6=1.0/a8c9cb50/cb11d973
# @uclens.scenarios: SC7=1.0/11007e6a/c657a139 SC8=1.0/84b64266/eca61580 SC9=1.0/d211f0f6/e8b2b89e
# @uclens.scenarios: SC10=1.0/6b16a9fd/19f48e70 SC11=1.0/1f4858d6/c48ba766 SC12=1.0/783d1634/f22a6dac SC13=1.0/1fc9ae9f/-
# @uclens.text: 23e312 313606 320f91 3251c1 6892de 6fab2b aca1d4 cf9bc4 f5ee0c f840d0 fd5fb0
# @uclens.review: SC13=70e7b872 — BR4

Feature: Apply a discount code
  As a shopper
  I want to apply a discount code to my cart
  So that I pay less for my books

  # GROUP 1: Applying a discount code

  # Covers: AC4
  # @trace.scenario: SHOP-12-UC2-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR4
  @happy
  Scenario: A valid discount code takes its percentage off the subtotal
    Given a cart with a subtotal of 300,000 VND and no discount code
    And the discount code READ10 is in date and takes 10% off
    And the shopper has entered READ10 in the "Discount code" field
    When the shopper clicks "Apply"
    Then the shopper sees the discount code READ10 on the cart
    And the shopper sees a discount of 30,000 VND
    And the shopper sees 270,000 VND left to pay

  # Covers: AC-UI2
  # @trace.scenario: SHOP-12-UC2-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR4
  @alternative
  Scenario: Pressing Enter applies the discount code
    Given a cart with a subtotal of 300,000 VND and no discount code
    And the discount code READ10 is in date and takes 10% off
    And the shopper has entered READ10 in the "Discount code" field
    When the shopper presses Enter in the "Discount code" field
    Then the shopper sees the discount code READ10 on the cart
    And the shopper sees a discount of 30,000 VND
    And the shopper sees 270,000 VND left to pay

  # Covers: —
  # @trace.scenario: SHOP-12-UC2-SC3
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR4
  @alternative
  Scenario: A discount code is accepted in any letter case
    Given a cart with a subtotal of 300,000 VND and no discount code
    And the discount code READ10 is in date and takes 10% off
    And the shopper has entered read10 in the "Discount code" field
    When the shopper clicks "Apply"
    Then the shopper sees a discount of 30,000 VND
    And the shopper sees 270,000 VND left to pay

  # GROUP 2: Discount amount

  # Covers: —
  # @trace.scenario: SHOP-12-UC2-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR4
  @edge
  Scenario: The discount is rounded down to a whole VND
    Given a cart with a subtotal of 299,999 VND and no discount code
    And the discount code READ10 is in date and takes 10% off
    And the shopper has entered READ10 in the "Discount code" field
    When the shopper clicks "Apply"
    Then the shopper sees a discount of 29,999 VND
    And the shopper sees 270,000 VND left to pay

  # Covers: —
  # @trace.scenario: SHOP-12-UC2-SC5
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR4
  @edge
  Scenario Outline: The discount never exceeds 100,000 VND
    Given a cart with a subtotal of <subtotal> VND and no discount code
    And the discount code READ10 is in date and takes 10% off
    And the shopper has entered READ10 in the "Discount code" field
    When the shopper clicks "Apply"
    Then the shopper sees a discount of <discount> VND
    And the shopper sees <amount left> VND left to pay

    Examples:
      | subtotal  | discount | amount left |
      | 999,990   | 99,999   | 899,991     |
      | 1,000,000 | 100,000  | 900,000     |
      | 1,000,010 | 100,000  | 900,010     |

  # GROUP 3: Discount code validity

  # Covers: AC5, S1:error
  # @trace.scenario: SHOP-12-UC2-SC6
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR5
  @negative
  Scenario: An unknown discount code is refused
    Given a cart with a subtotal of 300,000 VND and no discount code
    And no discount code BOOKS99 exists
    And the shopper has entered BOOKS99 in the "Discount code" field
    When the shopper clicks "Apply"
    Then the shopper sees "We don't recognise this code" under the "Discount code" field
    And the shopper still sees BOOKS99 in the field
    And the cart still has a subtotal of 300,000 VND and no discount

  # Covers: —
  # @trace.scenario: SHOP-12-UC2-SC7
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR5
  @edge
  Scenario: A discount code still works on its last day
    Given a cart with a subtotal of 300,000 VND and no discount code
    And the discount code SUMMER20 takes 20% off and its last day is today, Vietnam time
    And the shopper has entered SUMMER20 in the "Discount code" field
    When the shopper clicks "Apply"
    Then the shopper sees the discount code SUMMER20 on the cart
    And the shopper sees a discount of 60,000 VND
    And the shopper sees 240,000 VND left to pay

  # Covers: AC5, S1:error
  # @trace.scenario: SHOP-12-UC2-SC8
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR5
  @negative
  Scenario: A discount code is refused after its last day
    Given a cart with a subtotal of 300,000 VND and no discount code
    And the discount code SUMMER20 takes 20% off and its last day was yesterday, Vietnam time
    And the shopper has entered SUMMER20 in the "Discount code" field
    When the shopper clicks "Apply"
    Then the shopper sees "This code has expired" under the "Discount code" field
    And the shopper still sees SUMMER20 in the field
    And the cart still has a subtotal of 300,000 VND and no discount

  # GROUP 4: Minimum subtotal

  # Covers: —
  # @trace.scenario: SHOP-12-UC2-SC9
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR6
  @edge
  Scenario: A subtotal of exactly 200,000 VND qualifies for a discount code
    Given a cart with a subtotal of 200,000 VND and no discount code
    And the discount code READ10 is in date and takes 10% off
    And the shopper has entered READ10 in the "Discount code" field
    When the shopper clicks "Apply"
    Then the shopper sees the discount code READ10 on the cart
    And the shopper sees a discount of 20,000 VND
    And the shopper sees 180,000 VND left to pay

  # Covers: AC6
  # @trace.scenario: SHOP-12-UC2-SC10
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR6
  @negative
  Scenario: A valid discount code is refused below a subtotal of 200,000 VND
    Given a cart with a subtotal of 199,999 VND and no discount code
    And the discount code READ10 is in date and takes 10% off
    And the shopper has entered READ10 in the "Discount code" field
    When the shopper clicks "Apply"
    Then the shopper sees "Spend at least 200,000 VND to use a code"
    And the cart still has a subtotal of 199,999 VND and no discount

  # GROUP 5: One discount code at a time

  # Covers: AC7
  # @trace.scenario: SHOP-12-UC2-SC11
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR7
  @alternative
  Scenario Outline: A second valid discount code replaces the first, even if it saves less
    Given a cart with a subtotal of 300,000 VND and the discount code READ10 applied for a discount of 30,000 VND
    And the discount code <new code> is in date and takes <percentage>% off
    And the shopper has entered <new code> in the "Discount code" field
    When the shopper clicks "Apply"
    Then the shopper sees <new code> as the only discount code on the cart
    And the shopper sees a discount of <discount> VND
    And the shopper sees <amount left> VND left to pay

    Examples:
      | new code | percentage | discount | amount left |
      | SUMMER20 | 20         | 60,000   | 240,000     |
      | HELLO5   | 5          | 15,000   | 285,000     |

  # Covers: —
  # @trace.scenario: SHOP-12-UC2-SC12
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC2-BR7
  @negative
  Scenario: A refused discount code leaves the old one in place
    Given a cart with a subtotal of 300,000 VND and the discount code READ10 applied for a discount of 30,000 VND
    And no discount code BOOKS99 exists
    And the shopper has entered BOOKS99 in the "Discount code" field
    When the shopper clicks "Apply"
    Then the shopper sees "We don't recognise this code"
    And the shopper still sees the discount code READ10 on the cart with a discount of 30,000 VND
    And the shopper still sees 270,000 VND left to pay

  # @trace.business_rules: SHOP-12-UC2-BR4
  # @trace.scenario: SHOP-12-UC2-SC13
  # @trace.sc_version: 1.0
  Scenario: A code typed in lower case is accepted
    Given a cart of 300,000 VND
    When the shopper enters "read10"
    Then the shopper sees a discount of 30,000 VND

# === PRD COVERAGE ===
#   AC4 → SC1
#   AC5 → SC6, SC8
#   AC6 → SC10
#   AC7 → SC11
#   SHOP-12-UC2-BR4 → SC1, SC2, SC3, SC4, SC5, SC13
#   SHOP-12-UC2-BR5 → SC6, SC7, SC8
#   SHOP-12-UC2-BR6 → SC9, SC10
#   SHOP-12-UC2-BR7 → SC11, SC12
#   S1:error → SC6, SC8
#   AC-UI2 → SC2
