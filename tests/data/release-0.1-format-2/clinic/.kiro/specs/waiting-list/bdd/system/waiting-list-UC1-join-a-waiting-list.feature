# @trace.id: waiting-list-UC1
# @trace.title: Join a waiting list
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
# @uclens.prd: section=37295531-ac32d conventions=e3b0c442-0db27 assumptions=e3b0c442 overview=ead31da8 chapters=e732f307 covered=AC1,AC2
# @uclens.written: highest=5 scenarios=1-5 lines=33f6d6,3e979c,41697a,5313d2,973029,a26a5f,ac7c22,c2d687,ecd326

Feature: Join a waiting list
  As a patient
  I want to join a waiting list
  So that I get a slot if one is cancelled

  Background:
    Given "Anna" is a patient
    And the schedule of "Dr. Lee" for "next Monday" is "fully booked"

  # GROUP 1: Place on the list

  # Covers: AC1
  # @trace.scenario: waiting-list-UC1-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/6353d39c/67e7418b AC1=eb5dc8b9-c2e5c
  @happy
  Scenario: A patient who joins gets the last place behind those already waiting
    Given the waiting list of "Dr. Lee" for "next Monday" has these patients
      | place | patient |
      | 1     | Zoe     |
      | 2     | Ben     |
    When "Anna" submits a request to join the waiting list of "Dr. Lee" for "next Monday"
    Then the system accepts the request
    And the waiting list of "Dr. Lee" for "next Monday" should have these patients
      | place | patient |
      | 1     | Zoe     |
      | 2     | Ben     |
      | 3     | Anna    |

  # Covers: AC1
  # @trace.scenario: waiting-list-UC1-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/de349da7/239d41df AC1=eb5dc8b9-c2e5c
  @edge
  Scenario: A patient who joins an empty list gets the first place
    Given the waiting list of "Dr. Lee" for "next Monday" has 0 patients
    When "Anna" submits a request to join the waiting list of "Dr. Lee" for "next Monday"
    Then the system accepts the request
    And the place of "Anna" on the waiting list of "Dr. Lee" for "next Monday" should be 1
    And the waiting list of "Dr. Lee" for "next Monday" should have 1 patients

  # GROUP 2: List limit

  # Covers: AC1, AC2
  # @trace.scenario: waiting-list-UC1-SC3
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/e1965940/bbaf057c AC1=eb5dc8b9-c2e5c AC2=a17d76ef-6aa76
  @edge
  Scenario: The tenth patient is accepted in the last place
    Given the waiting list of "Dr. Lee" for "next Monday" has 9 patients
    When "Anna" submits a request to join the waiting list of "Dr. Lee" for "next Monday"
    Then the system accepts the request
    And the place of "Anna" on the waiting list of "Dr. Lee" for "next Monday" should be 10
    And the waiting list of "Dr. Lee" for "next Monday" should have 10 patients

  # Covers: AC2
  # @trace.scenario: waiting-list-UC1-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/74a5e3a1/d68f5f27 AC2=a17d76ef-6aa76
  @negative
  Scenario: A patient is refused when the list has 10 patients
    Given the waiting list of "Dr. Lee" for "next Monday" has these patients
      | place | patient |
      | 1     | Zoe     |
      | 2     | Ben     |
      | 3     | Maya    |
      | 4     | Carl    |
      | 5     | Nina    |
      | 6     | Omar    |
      | 7     | Eva     |
      | 8     | Paul    |
      | 9     | Ida     |
      | 10    | Tom     |
    When "Anna" submits a request to join the waiting list of "Dr. Lee" for "next Monday"
    Then the system refuses the request with "The list is full"
    And the waiting list of "Dr. Lee" for "next Monday" should have these patients
      | place | patient |
      | 1     | Zoe     |
      | 2     | Ben     |
      | 3     | Maya    |
      | 4     | Carl    |
      | 5     | Nina    |
      | 6     | Omar    |
      | 7     | Eva     |
      | 8     | Paul    |
      | 9     | Ida     |
      | 10    | Tom     |

  # Covers: AC1, AC2
  # @trace.scenario: waiting-list-UC1-SC5
  # @trace.sc_version: 1.0
  # @trace.business_rules: —
  # @uclens.scenario: 1.0/d353f649/19aa0ffa AC1=eb5dc8b9-c2e5c AC2=a17d76ef-6aa76
  @alternative
  Scenario Outline: A full list for another doctor or day does not affect joining
    Given the waiting list of "Dr. Lee" for "next Monday" has 2 patients
    And the schedule of "<doctor>" for "<day>" is "fully booked"
    And the waiting list of "<doctor>" for "<day>" has 10 patients
    When "Anna" submits a request to join the waiting list of "Dr. Lee" for "next Monday"
    Then the system accepts the request
    And the place of "Anna" on the waiting list of "Dr. Lee" for "next Monday" should be 3
    And the waiting list of "<doctor>" for "<day>" should have 10 patients

    Examples:
      | doctor    | day          |
      | Dr. Patel | next Monday  |
      | Dr. Lee   | next Tuesday |

# === PRD COVERAGE ===
#   AC1 → SC1, SC2, SC3, SC5
#   AC2 → SC3, SC4, SC5
