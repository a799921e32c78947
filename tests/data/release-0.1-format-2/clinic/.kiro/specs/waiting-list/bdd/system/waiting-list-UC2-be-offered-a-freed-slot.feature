# @trace.id: waiting-list-UC2
# @trace.title: Be offered a freed slot
# @trace.revision: 1
# @trace.domain: general
# @trace.platform: system
# @trace.service: —
# @trace.module: python-fastapi
# @trace.status: draft
# @trace.author: AI-generated
# @trace.created_at: 2026-12-31
# @trace.prd: waiting-list
# @trace.prd_version: —
# @trace.bdd_version: 1.0
# @trace.business_rules: —
# @uclens.format: 2
# @uclens.prd: section=8df37f01-eeef6 conventions=e3b0c442-0db27 assumptions=e3b0c442 overview=ead31da8 chapters=e732f307 covered=AC1,AC2
# @uclens.written: highest=7 scenarios=1-7 lines=07d213,103eaa,2145b9,38fadc,3e979c,46cdbf,4f39ca,755306,91a24c,b17cfc
# @uclens.question: AC2 — Which answers can a patient give to an offer, and what happens to the slot after each (for example, does accepting book it, and does declining pass it to the next patient at once)?

Feature: Be offered a freed slot
  As a patient who waits
  I want to be offered a freed slot
  So that I can take it

  Background:
    Given "Dr Lee" is fully booked on "2030-03-04"

  # GROUP 1: Offering a freed slot

  # Covers: AC1
  # @trace.scenario: waiting-list-UC2-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/a3556fa0/48cc9800 AC1=52689ca2-40424
  @happy
  Scenario: A freed slot is offered only to the first patient
    Given the Waiting_List of "Dr Lee" on "2030-03-04" holds these patients in order
      | patient |
      | Maria   |
      | Ben     |
      | Zoe     |
    When the "09:00" slot of "Dr Lee" on "2030-03-04" is freed
    Then the slot should be offered to "Maria"
    And the slot should not have been offered to "Ben"
    And the slot should not have been offered to "Zoe"

  # Covers: AC1
  # @trace.scenario: waiting-list-UC2-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/6d1deaa8/2a86a081 AC1=52689ca2-40424
  @alternative
  Scenario Outline: A freed slot is not offered to a patient who waits for another doctor or day
    Given "<doctor>" is fully booked on "<day>"
    And the Waiting_List of "<doctor>" on "<day>" holds these patients in order
      | patient |
      | Ben     |
    And the Waiting_List of "Dr Lee" on "2030-03-04" holds these patients in order
      | patient |
      | Maria   |
    When the "09:00" slot of "Dr Lee" on "2030-03-04" is freed
    Then the slot should be offered to "Maria"
    And the slot should not have been offered to "Ben"

    Examples:
      | doctor   | day        |
      | Dr Patel | 2030-03-04 |
      | Dr Lee   | 2030-03-05 |

  # Covers: AC1
  # @trace.scenario: waiting-list-UC2-SC3
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/7580d97f/f0dd1df9 AC1=52689ca2-40424
  @edge
  Scenario: A freed slot is offered to nobody when nobody waits
    Given the Waiting_List of "Dr Lee" on "2030-03-04" is empty
    When the "09:00" slot of "Dr Lee" on "2030-03-04" is freed
    Then the slot should not have been offered to anyone

  # Covers: AC1
  # @trace.scenario: waiting-list-UC2-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/cf9a7b95/f4fa1052 AC1=52689ca2-40424
  @happy
  Scenario: A patient who joins the Waiting_List is offered the slot that is then freed
    Given the Waiting_List of "Dr Lee" on "2030-03-04" is empty
    When "Maria" submits a request to join the Waiting_List of "Dr Lee" on "2030-03-04"
    Then the system accepts the request
    When the "09:00" slot of "Dr Lee" on "2030-03-04" is freed
    Then the slot should be offered to "Maria"

  # GROUP 2: Passing an offer on

  # Covers: AC2
  # @trace.scenario: waiting-list-UC2-SC5
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/b9ed8e9a/2a50e410 AC2=d5fe2870-2bf35
  @edge
  Scenario: An offer without an answer for 29 minutes stays with the first patient
    Given the Waiting_List of "Dr Lee" on "2030-03-04" holds these patients in order
      | patient |
      | Maria   |
      | Ben     |
    And the "09:00" slot of "Dr Lee" on "2030-03-04" was offered to "Maria" 0 minutes ago
    And the offer is "unanswered"
    When 29 minutes pass
    Then the slot should be offered to "Maria"
    And the slot should not have been offered to "Ben"

  # Covers: AC2
  # @trace.scenario: waiting-list-UC2-SC6
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/1af3b616/2662b3d3 AC2=d5fe2870-2bf35
  @alternative
  Scenario: The slot is offered to the next patient each time an offer has had no answer for 30 minutes
    Given the Waiting_List of "Dr Lee" on "2030-03-04" holds these patients in order
      | patient |
      | Maria   |
      | Ben     |
      | Zoe     |
    And the "09:00" slot of "Dr Lee" on "2030-03-04" was offered to "Maria" 0 minutes ago
    And the offer is "unanswered"
    When 30 minutes pass
    Then the slot should be offered to "Ben"
    And the slot should not have been offered to "Zoe"
    When 29 minutes pass
    Then the slot should be offered to "Ben"
    And the slot should not have been offered to "Zoe"
    When 1 minutes pass
    Then the slot should be offered to "Zoe"

  # Open question: Which answers can a patient give to an offer, and what happens to the slot after each?
  # Covers: AC2
  # @trace.scenario: waiting-list-UC2-SC7
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/26f74645/0d4f1034 AC2=d5fe2870-2bf35
  @alternative @needs-decision
  Scenario: An offer accepted within 30 minutes is not passed to the next patient
    Given the Waiting_List of "Dr Lee" on "2030-03-04" holds these patients in order
      | patient |
      | Maria   |
      | Ben     |
    And the "09:00" slot of "Dr Lee" on "2030-03-04" was offered to "Maria" 10 minutes ago
    And the offer is "accepted"
    When 20 minutes pass
    Then the slot should not have been offered to "Ben"

# === PRD COVERAGE ===
#   AC1 → SC1, SC2, SC3, SC4
#   AC2 → SC5, SC6, SC7
