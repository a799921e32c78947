# @trace.id: CARE-7-UC1
# @trace.title: Book a visit
# @trace.revision: 1
# @trace.domain: visits
# @trace.platform: system
# @trace.service: —
# @trace.module: python-fastapi
# @trace.status: approved
# @trace.author: AI-generated
# @trace.created_at: 2026-12-31
# @trace.prd: CARE-7
# @trace.prd_version: 1.2
# @trace.bdd_version: 1.1
# @trace.business_rules: CARE-7-UC1-BR1, CARE-7-UC1-BR2, CARE-7-UC1-BR3
# @uclens.format: 2
# @uclens.prd: section=3fcfa580-8f27b-bd6ec conventions=e41d29ec-0affd assumptions=e3b0c442 overview=73f959a2 chapters=08f92ebb covered=AC1,AC2,AC3,BR1,BR2,BR3 covered:BR3=3e4a5c8c-435b1
# @uclens.written: highest=12 scenarios=1-10,12 lines=0f7fa1,68920f,6acf33,a75ad9,bea203,dd3260,e32f60,ecd326,f6af3f
# @uclens.waive: BR3 — tested with the queue system

Feature: Book a visit
  As a patient
  I want to book a doctor's free slot myself
  So that I need not phone the front desk

  Background:
    Given the patient "An" has a record at the clinic
    And the patient "Binh" has a record at the clinic
    And the slots of "Dr Lan" are published for "2030-03-12"

  # GROUP 1: Booking a slot

  # Covers: AC1
  # @trace.scenario: CARE-7-UC1-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC1-BR1
  # @uclens.scenario: 1.0/17fbc261/a4878aea AC1=3cfc9886-3cec6 BR1=45dd0c96-7c21d clauses=7fb0c
  @happy
  Scenario: A free slot is booked and is no longer offered
    Given the clinic time is "2030-03-12 08:00"
    And "An" has 0 upcoming visits
    And the slot of "Dr Lan" at "2030-03-12 14:00" is "free"
    When "An" submits a booking with "Dr Lan" at "2030-03-12 14:00"
    Then the system accepts the request
    And the visit of "An" with "Dr Lan" at "2030-03-12 14:00" should be "Booked"
    And the slot of "Dr Lan" at "2030-03-12 14:00" should be "no longer offered"
    And "An" should have 1 upcoming visits

  # Covers: AC2
  # @trace.scenario: CARE-7-UC1-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC1-BR1
  # @uclens.scenario: 1.0/03ada6b3/4870db61 AC2=32c53472-741db BR1=45dd0c96-7c21d clauses=78ec3,f8499
  @negative
  Scenario: A taken slot is refused and keeps its visit
    Given the clinic time is "2030-03-12 08:00"
    And "An" has 0 upcoming visits
    And the visit of "Binh" with "Dr Lan" at "2030-03-12 14:00" is "Booked"
    When "An" submits a booking with "Dr Lan" at "2030-03-12 14:00"
    Then the system refuses the request with "This slot is taken"
    And the slot of "Dr Lan" at "2030-03-12 14:00" should hold 1 visit
    And the visit of "Binh" with "Dr Lan" at "2030-03-12 14:00" should be "Booked"
    And "An" should have 0 upcoming visits

  # Covers: AC2
  # @trace.scenario: CARE-7-UC1-SC3
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC1-BR1
  # @uclens.scenario: 1.0/d39a6ead/8220c22f AC2=32c53472-741db BR1=45dd0c96-7c21d clauses=78ec3,f8499
  @edge
  Scenario: Only one of two simultaneous bookings gets the slot
    Given the clinic time is "2030-03-12 08:00"
    And "An" has 0 upcoming visits
    And "Binh" has 0 upcoming visits
    And the slot of "Dr Lan" at "2030-03-12 14:00" is "free"
    When these bookings are submitted at the same moment
      | patient | doctor | time             |
      | An      | Dr Lan | 2030-03-12 14:00 |
      | Binh    | Dr Lan | 2030-03-12 14:00 |
    Then the system refuses exactly 1 of the requests with "This slot is taken"
    And the slot of "Dr Lan" at "2030-03-12 14:00" should hold 1 visit

  # Covers: AC1
  # @trace.scenario: CARE-7-UC1-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC1-BR1
  # @uclens.scenario: 1.0/b2fae21c/d71d87c0 AC1=3cfc9886-3cec6 BR1=45dd0c96-7c21d clauses=7fb0c
  @edge
  Scenario Outline: A visit takes only 20 minutes of one doctor's day
    Given the clinic time is "2030-03-12 08:00"
    And the slots of "Dr Minh" are published for "2030-03-12"
    And "An" has 0 upcoming visits
    And the visit of "Binh" with "Dr Lan" at "2030-03-12 14:00" is "Booked"
    And the slot of "<doctor>" at "<time>" is "free"
    When "An" submits a booking with "<doctor>" at "<time>"
    Then the system accepts the request
    And the visit of "An" with "<doctor>" at "<time>" should be "Booked"
    And the visit of "Binh" with "Dr Lan" at "2030-03-12 14:00" should be "Booked"

    Examples:
      | doctor  | time             |
      | Dr Lan  | 2030-03-12 14:20 |
      | Dr Minh | 2030-03-12 14:00 |

  # Covers: AC1
  # @trace.scenario: CARE-7-UC1-SC5
  # @trace.sc_version: 1.1
  # @trace.business_rules: CARE-7-UC1-BR1
  # @uclens.scenario: 1.1/b4af3ae1/378defd1 AC1=3cfc9886-3cec6 BR1=45dd0c96-7c21d clauses=7fb0c
  @alternative
  Scenario: A patient with an unpaid late fee can still book
    Given the clinic time is "2030-03-12 08:00"
    And "An" has 0 upcoming visits
    And "An" has an unpaid late fee of 50,000 VND
    And the slot of "Dr Lan" at "2030-03-12 14:00" is "free"
    When "An" submits a booking with "Dr Lan" at "2030-03-12 14:00"
    Then the system accepts the request
    And the visit of "An" with "Dr Lan" at "2030-03-12 14:00" should be "Booked"

  # GROUP 2: Visit limit

  # Covers: —
  # @trace.scenario: CARE-7-UC1-SC6
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC1-BR2
  # @uclens.scenario: 1.0/1e530920/f6016930 BR2=af60382e-2b774 clauses=64ae7
  @edge
  Scenario: A third upcoming visit is booked
    Given the clinic time is "2030-03-12 08:00"
    And "An" has 2 upcoming visits
    And the slot of "Dr Lan" at "2030-03-12 14:00" is "free"
    When "An" submits a booking with "Dr Lan" at "2030-03-12 14:00"
    Then the system accepts the request
    And "An" should have 3 upcoming visits

  # Covers: AC3
  # @trace.scenario: CARE-7-UC1-SC7
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC1-BR2
  # @uclens.scenario: 1.0/7759d761/29dafe3b AC3=d43b92a4-06a9a BR2=af60382e-2b774 clauses=64ae7,8bde1
  @negative
  Scenario: A fourth upcoming visit is refused
    Given the clinic time is "2030-03-12 08:00"
    And "An" has 3 upcoming visits
    And the slot of "Dr Lan" at "2030-03-12 14:00" is "free"
    When "An" submits a booking with "Dr Lan" at "2030-03-12 14:00"
    Then the system refuses the request with "You already have 3 visits"
    And "An" should have 3 upcoming visits
    And the slot of "Dr Lan" at "2030-03-12 14:00" should be "free"

  # Covers: AC3
  # @trace.scenario: CARE-7-UC1-SC8
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC1-BR2
  # @uclens.scenario: 1.0/57e355af/e9b10bd9 AC3=d43b92a4-06a9a BR2=af60382e-2b774 clauses=64ae7,8bde1
  @edge
  Scenario: A visit stops counting towards the limit once it has begun
    Given the clinic time is "2030-03-12 08:59"
    And the visit of "An" with "Dr Lan" at "2030-03-12 09:00" is "Booked"
    And the visit of "An" with "Dr Lan" at "2030-03-12 10:00" is "Booked"
    And the visit of "An" with "Dr Lan" at "2030-03-12 11:00" is "Booked"
    And the slot of "Dr Lan" at "2030-03-12 14:00" is "free"
    When "An" submits a booking with "Dr Lan" at "2030-03-12 14:00"
    Then the system refuses the request with "You already have 3 visits"
    And "An" should have 3 upcoming visits
    And the slot of "Dr Lan" at "2030-03-12 14:00" should be "free"
    When 2 minutes pass
    Then "An" should have 2 upcoming visits
    When "An" submits a booking with "Dr Lan" at "2030-03-12 14:00"
    Then the system accepts the request
    And "An" should have 3 upcoming visits

  # Covers: —
  # @trace.scenario: CARE-7-UC1-SC9
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC1-BR2
  # @uclens.scenario: 1.0/ec9fb037/9f7e7d01 BR2=af60382e-2b774 clauses=64ae7
  @edge
  Scenario: A cancelled visit does not count towards the limit
    Given the clinic time is "2030-03-12 08:00"
    And "An" has 2 upcoming visits
    And the visit of "An" with "Dr Lan" at "2030-03-12 16:00" is "cancelled"
    And the slot of "Dr Lan" at "2030-03-12 14:00" is "free"
    When "An" submits a booking with "Dr Lan" at "2030-03-12 14:00"
    Then the system accepts the request
    And "An" should have 3 upcoming visits

  # Covers: —
  # @trace.scenario: CARE-7-UC1-SC10
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC1-BR2
  # @uclens.scenario: 1.0/aea4e02c/d6d6b3d2 BR2=af60382e-2b774 clauses=64ae7
  @alternative
  Scenario: Another patient's visits do not count towards the limit
    Given the clinic time is "2030-03-12 08:00"
    And "An" has 0 upcoming visits
    And "Binh" has 3 upcoming visits
    And the slot of "Dr Lan" at "2030-03-12 14:00" is "free"
    When "An" submits a booking with "Dr Lan" at "2030-03-12 14:00"
    Then the system accepts the request
    And "An" should have 1 upcoming visits
    And "Binh" should have 3 upcoming visits

  # Covers: AC1
  # @trace.business_rules: CARE-7-UC1-BR1
  # @trace.scenario: CARE-7-UC1-SC12
  # @trace.sc_version: 1.0
  # @uclens.scenario: 1.0/3612030e/- AC1=3cfc9886-3cec6 BR1=45dd0c96-7c21d
  @smoke
  Scenario: The last slot of the day is booked
    Given the slot of "Dr Lan" at "2030-03-12 16:40" is "free"
    When "An" submits a booking with "Dr Lan" at "2030-03-12 16:40"
    Then the system accepts the request

# === PRD COVERAGE ===
#   AC1 → SC1, SC4, SC5, SC12
#   AC2 → SC2, SC3
#   AC3 → SC7, SC8
#   CARE-7-UC1-BR1 → SC1, SC2, SC3, SC4, SC5, SC12
#   CARE-7-UC1-BR2 → SC6, SC7, SC8, SC9, SC10
#   CARE-7-UC1-BR3 → waived
