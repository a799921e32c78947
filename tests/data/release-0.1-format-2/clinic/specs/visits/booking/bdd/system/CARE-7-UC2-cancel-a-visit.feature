# @trace.id: CARE-7-UC2
# @trace.title: Cancel a visit
# @trace.revision: 1
# @trace.domain: visits
# @trace.platform: system
# @trace.service: —
# @trace.module: python-fastapi
# @trace.status: draft
# @trace.author: AI-generated
# @trace.created_at: 2026-12-31
# @trace.prd: CARE-7
# @trace.prd_version: 1.2
# @trace.bdd_version: 1.0
# @trace.business_rules: CARE-7-UC2-BR4, CARE-7-UC2-BR5
# @uclens.format: 2
# @uclens.prd: section=d18cd4ed-4b136 conventions=e41d29ec-0affd assumptions=dd929846-08d5d overview=73f959a2 chapters=ead31da8 covered=AC4,AC5,BR4,BR5
# @uclens.written: highest=6 scenarios=1-6 lines=1443d1,3b3ed4,3dc3fe,3eeb98,8d448d,98070c,af34cc,dd3260,de99c9,ecd326,f68e4e
# @uclens.question: AC5, BR5 — Is the 50,000 VND fee due when a patient cancels less than 24 hours before the visit and the doctor is away that day?
# @uclens.question: BR5 — Is the late fee due when the doctor is away that day?

Feature: Cancel a visit
  As a patient
  I want to cancel an upcoming visit myself
  So that I need not phone the front desk

  Background:
    Given the patient has a visit with "Dr Lan" at "2030-03-14 10:00"

  # GROUP 1: Cancelling in good time

  # Covers: AC4
  # @trace.scenario: CARE-7-UC2-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC2-BR4
  # @uclens.scenario: 1.0/64fce654/1073cd88 AC4=92b2fd8d-39215 BR4=7c59ccea-7cac9 clauses=0333e,5a1fc
  @happy
  Scenario: Cancelling in good time costs nothing and the slot is offered again at once
    Given the clinic time is "2030-03-11 10:00"
    And the doctor is "present" on the day of the visit
    And the patient's balance is 0 VND
    When the patient submits a cancellation of the visit at "2030-03-14 10:00"
    Then the system accepts the request
    And the visit at "2030-03-14 10:00" should be "Cancelled"
    And the patient's balance should be 0 VND
    And the slot of "Dr Lan" at "2030-03-14 10:00" should be "free"
    And the slots offered for "Dr Lan" should include "2030-03-14 10:00"

  # Covers: AC4
  # @trace.scenario: CARE-7-UC2-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC2-BR4
  # @uclens.scenario: 1.0/77ffefa7/1a2cfffb AC4=92b2fd8d-39215 BR4=7c59ccea-7cac9 clauses=0333e
  @edge
  Scenario: Cancelling exactly 24 hours before the visit is still free
    Given the clinic time is "2030-03-13 10:00"
    And the doctor is "present" on the day of the visit
    And the patient's balance is 0 VND
    When the patient submits a cancellation of the visit at "2030-03-14 10:00"
    Then the system accepts the request
    And the visit at "2030-03-14 10:00" should be "Cancelled"
    And the patient's balance should be 0 VND
    And the slot of "Dr Lan" at "2030-03-14 10:00" should be "free"

  # GROUP 2: Cancelling late

  # Covers: AC5
  # @trace.scenario: CARE-7-UC2-SC3
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC2-BR5
  # @uclens.scenario: 1.0/57891b39/315634d5 AC5=394029d8-e4a47 BR5=60081b9e-92780 clauses=2d824,d8e06
  @edge
  Scenario Outline: Cancelling less than 24 hours before the visit costs 50,000 VND
    Given the clinic time is "<time of cancelling>"
    And the doctor is "present" on the day of the visit
    And the patient's balance is 0 VND
    When the patient submits a cancellation of the visit at "2030-03-14 10:00"
    Then the system accepts the request
    And the visit at "2030-03-14 10:00" should be "Cancelled"
    And the patient's balance should be 50000 VND
    And the slot of "Dr Lan" at "2030-03-14 10:00" should be "free"

    Examples:
      | time of cancelling |
      | 2030-03-13 10:01   |
      | 2030-03-14 09:59   |

  # Covers: AC5
  # @trace.scenario: CARE-7-UC2-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-7-UC2-BR5
  # @uclens.scenario: 1.0/9a7847ee/e40cb8d2 AC5=394029d8-e4a47 BR5=60081b9e-92780 clauses=2d824,d8e06
  @alternative
  Scenario: The late fee is added to the patient's existing balance
    Given the clinic time is "2030-03-14 08:00"
    And the doctor is "present" on the day of the visit
    And the patient's balance is 50000 VND
    When the patient submits a cancellation of the visit at "2030-03-14 10:00"
    Then the system accepts the request
    And the patient's balance should be 100000 VND

  # Open question: Is the late fee due when the doctor is away that day?
  # Covers: AC5
  # @trace.scenario: CARE-7-UC2-SC5
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/65d4a9c5/9980b6a6 AC5=394029d8-e4a47 BR5=60081b9e-92780
  @edge @needs-decision
  Scenario: A visit is cancelled late on a day when the doctor is away
    Given the clinic time is "2030-03-14 08:00"
    And the doctor is "away" on the day of the visit
    And the patient's balance is 0 VND
    When the patient submits a cancellation of the visit at "2030-03-14 10:00"
    Then the system accepts the request
    And the visit at "2030-03-14 10:00" should be "Cancelled"

  # Covers: AC5
  # @trace.scenario: CARE-7-UC2-SC6
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/ef215fdb/c9b252fe AC5=394029d8-e4a47 BR5=60081b9e-92780
  @negative
  Scenario: A visit that has begun is not cancelled and no late fee is charged
    Given the clinic time is "2030-03-14 10:01"
    And the doctor is "present" on the day of the visit
    And the patient's balance is 0 VND
    When the patient submits a cancellation of the visit at "2030-03-14 10:00"
    Then the visit at "2030-03-14 10:00" should not be "Cancelled"
    And the patient's balance should be 0 VND

# === PRD COVERAGE ===
#   AC4 → SC1, SC2
#   AC5 → SC3, SC4, SC5, SC6
#   CARE-7-UC2-BR4 → SC1, SC2
#   CARE-7-UC2-BR5 → SC3, SC4
