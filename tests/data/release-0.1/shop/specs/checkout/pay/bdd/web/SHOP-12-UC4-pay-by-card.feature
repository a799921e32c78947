# @trace.id: SHOP-12-UC4
# @trace.title: Pay by card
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
# @trace.bdd_version: 1.0
# @trace.business_rules: SHOP-12-UC4-BR11, SHOP-12-UC4-BR12, SHOP-12-UC4-BR13
# @uclens.format: 1
# @uclens.highest: 12
# @uclens.context: section=db3a9179 conventions=c7f3a2fa assumptions=ffa3e35b
# @uclens.covered: AC11=5c31e596.e663 AC12=e019c330.f166 AC13=6ee7555f.a070 BR11=57ea86aa BR12=b1978806 BR13=81757800
# @uclens.covered: S2:loading=0ea0f868.e663 S2:error=b3a6f305.f166
# @uclens.scenarios: SC1=1.0/ddb84a63/5251349b SC2=1.0/d2cdd3aa/02116408 SC3=1.0/330fe263/ca0fa867
# @uclens.scenarios: SC4=1.0/79f9e063/f1ab8829 SC5=1.0/74feac15/6d170235 SC6=1.0/9f191fd8/3e0f5324
# @uclens.scenarios: SC7=1.0/1e4a8ead/9848243b SC8=1.0/7723a48a/d6029319 SC9=1.0/3e5ccd42/450339f4
# @uclens.scenarios: SC10=1.0/dc9017db/62184b6d SC11=1.0/46386392/0a608c09 SC12=1.0/c14dc066/7be7a208
# @uclens.text: 09a6db 0ac4a7 0dd706 23e312 23ecd0 26c0ee 381b5a 60b1e4 6a66b1 b4a33d
# @uclens.question: AC13, BR13 — Above what order total is bank verification needed (Q1, not yet agreed by Finance and the payment provider)?

Feature: Pay by card
  As a shopper
  I want to pay the order total by card
  So that I can buy my books without a call or a trip to a store

  # GROUP 1: Card payment

  # Covers: AC11
  # @trace.scenario: SHOP-12-UC4-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC4-BR11
  @happy
  Scenario Outline: An approved card is charged the order total once
    Given a shopper at the checkout with delivery chosen and an order total below the verification threshold
    And the shopper has entered a <card type> card that the bank will approve
    When the shopper clicks "Pay"
    Then the card is charged the order total exactly once
    And the shopper sees the order confirmation

    Examples:
      | card type  |
      | Visa       |
      | Mastercard |

  # Covers: S2:loading
  # @trace.scenario: SHOP-12-UC4-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  @alternative
  Scenario: The shopper sees that a payment is under way
    Given a shopper at the checkout with delivery chosen and an order total below the verification threshold
    And the shopper has entered a Visa card whose bank is slow to answer
    When the shopper clicks "Pay"
    Then the shopper sees that the "Pay" button is disabled and reads "Paying…" until the bank answers

  # Covers: AC11
  # @trace.scenario: SHOP-12-UC4-SC3
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC4-BR11
  @edge
  Scenario: Asking to pay again during a payment makes no second charge
    Given a shopper whose payment of an order total below the verification threshold is under way
    And the bank will approve the card but has not answered yet
    When the shopper clicks the button that now reads "Paying…"
    Then the card is charged the order total exactly once after the bank answers

  # GROUP 2: Declined cards

  # Covers: AC12, S2:error
  # @trace.scenario: SHOP-12-UC4-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC4-BR12
  @negative
  Scenario Outline: A first or second decline charges nothing and keeps the cart
    Given a shopper at the checkout with delivery chosen to "12 Hang Bai, Hanoi" and an order total below the verification threshold
    And the number of declines in a row for the cart is <earlier declines>
    And the shopper has entered a Visa card that the bank will decline
    When the shopper clicks "Pay"
    Then the shopper sees "Your card was declined" above "Pay"
    And the shopper sees the security code cleared and the address still "12 Hang Bai, Hanoi"
    And nothing is charged and the cart is as it was

    Examples:
      | earlier declines |
      | 0                |
      | 1                |

  # Side-effects: Card payment for the cart is paused for 15 minutes.
  # Covers: AC12
  # @trace.scenario: SHOP-12-UC4-SC5
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC4-BR12
  @negative
  Scenario Outline: A third decline in a row pauses card payment, whichever card is used
    Given a shopper at the checkout with delivery chosen and an order total below the verification threshold
    And the cart has had 2 declines in a row, both with one Visa card
    And the shopper has entered <card>, which the bank will decline
    When the shopper clicks "Pay"
    Then the shopper sees "Too many attempts. Please try again later" above "Pay"
    And nothing is charged and the cart is as it was

    Examples:
      | card                          |
      | the same Visa card            |
      | a Mastercard not tried before |

  # Covers: —
  # @trace.scenario: SHOP-12-UC4-SC6
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC4-BR11, SHOP-12-UC4-BR12
  @alternative
  Scenario: An approved card still pays after two declines
    Given a shopper at the checkout with delivery chosen and an order total below the verification threshold
    And the cart has had 2 declines in a row
    And the shopper has entered a Mastercard that the bank will approve
    When the shopper clicks "Pay"
    Then the Mastercard is charged the order total exactly once
    And the shopper sees the order confirmation

  # Covers: AC12
  # @trace.scenario: SHOP-12-UC4-SC7
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC4-BR12
  @negative
  Scenario Outline: Even a good card is refused during the pause
    Given a shopper at the checkout with delivery chosen and an order total below the verification threshold
    And the cart had its third decline in a row <time> ago
    And the shopper has entered a different card that the bank would approve
    When the shopper clicks "Pay"
    Then the shopper sees "Too many attempts. Please try again later"
    And nothing is charged and the cart is as it was

    Examples:
      | time                  |
      | 1 minute              |
      | 14 minutes 59 seconds |

  # Covers: AC12
  # @trace.scenario: SHOP-12-UC4-SC8
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC4-BR12
  @edge
  Scenario: Card payment resumes after 15 minutes
    Given a shopper at the checkout with delivery chosen and an order total below the verification threshold
    And the cart had its third decline in a row 15 minutes ago, with no attempt since
    And the shopper has entered a Visa card that the bank will approve
    When the shopper clicks "Pay"
    Then the card is charged the order total exactly once
    And the shopper sees the order confirmation

  # GROUP 3: Bank verification

  # Open question: What is the verification threshold?
  # Covers: AC13
  # @trace.scenario: SHOP-12-UC4-SC9
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC4-BR13
  @alternative @needs-decision
  Scenario: An order total above the threshold needs bank verification before any charge
    Given a shopper at the checkout with delivery chosen and an order total just above the verification threshold
    And the shopper has entered a Visa card that the bank will approve
    When the shopper clicks "Pay"
    Then the shopper is asked to complete bank verification
    And nothing has been charged yet

  # Open question: What is the verification threshold?
  # Covers: —
  # @trace.scenario: SHOP-12-UC4-SC10
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC4-BR13
  @edge @needs-decision
  Scenario: An order total at the threshold is paid without bank verification
    Given a shopper at the checkout with delivery chosen and an order total equal to the verification threshold
    And the shopper has entered a Visa card that the bank will approve
    When the shopper clicks "Pay"
    Then the shopper sees the order confirmation without being asked for bank verification
    And the card is charged the order total exactly once

  # Open question: What is the verification threshold?
  # Covers: —
  # @trace.scenario: SHOP-12-UC4-SC11
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC4-BR11, SHOP-12-UC4-BR13
  @alternative @needs-decision
  Scenario: Passing bank verification completes the payment
    Given a shopper who has been asked for bank verification of an order total above the verification threshold
    And the bank will approve the card
    When the shopper passes bank verification
    Then the card is charged the order total exactly once
    And the shopper sees the order confirmation

  # Open question: What is the verification threshold?
  # Covers: —
  # @trace.scenario: SHOP-12-UC4-SC12
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-12-UC4-BR13
  @negative @needs-decision
  Scenario: Failed bank verification charges nothing
    Given a shopper who has been asked for bank verification of an order total above the verification threshold
    When bank verification fails
    Then the shopper sees "Your bank could not verify this payment"
    And nothing is charged and the cart is as it was

# === PRD COVERAGE ===
#   AC11 → SC1, SC3
#   AC12 → SC4, SC5, SC7, SC8
#   AC13 → SC9
#   SHOP-12-UC4-BR11 → SC1, SC3, SC6, SC11
#   SHOP-12-UC4-BR12 → SC4, SC5, SC6, SC7, SC8
#   SHOP-12-UC4-BR13 → SC9, SC10, SC11, SC12
#   S2:loading → SC2
#   S2:error → SC4
