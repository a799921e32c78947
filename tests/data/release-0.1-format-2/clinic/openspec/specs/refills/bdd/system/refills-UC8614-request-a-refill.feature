# @trace.id: refills-UC8614
# @trace.title: Request a refill
# @trace.revision: 1
# @trace.domain: general
# @trace.platform: system
# @trace.service: —
# @trace.module: python-fastapi
# @trace.status: draft
# @trace.author: AI-generated
# @trace.created_at: 2026-12-31
# @trace.prd: refills
# @trace.prd_version: —
# @trace.bdd_version: 1.0
# @trace.business_rules: —
# @uclens.format: 2
# @uclens.prd: section=01a17ee3-25224 conventions=e3b0c442-0db27 assumptions=e3b0c442 overview=ead31da8 chapters=d42a8ef5 covered=AC1,AC2
# @uclens.written: highest=2 scenarios=1-2 lines=0b9baf,3e979c,4ad813,5e2c62,86a980,bb48f5,ecd326

Feature: Request a refill
  As a patient
  I want to request a refill of my prescription
  So that I can get a repeat without a visit

  Background:
    Given the patient has a prescription for "Metformin"

  # Covers: AC1
  # @trace.scenario: refills-UC8614-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/deaefbcb/95b8f5be AC1=6c0c1018-9a594
  @happy
  Scenario Outline: A refill request with repeats left waits for the doctor and uses one repeat
    Given the number of repeats left is <repeats before>
    When the patient submits a refill request for "Metformin"
    Then the system accepts the request
    And the refill request should be "Waiting for the doctor"
    And the number of repeats left should be <repeats after>

    Examples:
      | repeats before | repeats after |
      | 2              | 1             |
      | 1              | 0             |

  # Covers: AC2
  # @trace.scenario: refills-UC8614-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/b6496d47/cca501ef AC2=fe76338f-7116a
  @negative
  Scenario: A refill request with no repeat left is refused
    Given the number of repeats left is 0
    When the patient submits a refill request for "Metformin"
    Then the system refuses the request with "Please book a visit"
    And the number of repeats left should be 0

# === PRD COVERAGE ===
#   AC1 → SC1
#   AC2 → SC2
