# @trace.id: LIB-4-UC1
# @trace.title: Borrow a book
# @trace.revision: 1
# @trace.domain: lending
# @trace.platform: web
# @trace.service: —
# @trace.module: —
# @trace.status: draft
# @trace.author: AI-generated
# @trace.created_at: 2026-12-25
# @trace.prd: LIB-4
# @trace.prd_version: 1.1
# @trace.bdd_version: 1.2
# @trace.business_rules: LIB-4-UC1-BR1, LIB-4-UC1-BR2, LIB-4-UC1-BR3, LIB-4-UC1-BR4
# @uclens.format: 2
# @uclens.prd: section=5767afcc-c2547 conventions=e2cce2d8-1b6be assumptions=6c557f3c-1984e overview=ead31da8 wireframe=ead31da8 chapters=ead31da8 covered=AC1,AC2,BR1,BR2,BR3 uncovered:BR4=3cabcf6f-763ec gone:BR5=23b489d8
# @uclens.written: highest=6 scenarios=1,4-6 lines=2256b9,6d2846,76486e,7ab3e6,87a1de,90317c,91ade1,df8bad,e96ab5
# @uclens.question: BR3 — How large a fine stops a loan?
# @uclens.waive: BR4 — tested in system
# @uclens.question: BR5 — Will maps be lent again?

Feature: Borrow a book
  As a reader
  I want to borrow books
  So that I can read at home

  # GROUP 1: Loans

  # Side-effects: the copy leaves the shelf
  # Covers: AC1
  # @trace.scenario: LIB-4-UC1-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: LIB-4-UC1-BR1
  # @uclens.scenario: 1.0/7a53a56f/6e95db58 AC1=6193624c-144b4 BR1=b25c6b0a-5d00d
  @happy
  Scenario Outline: A loan has a due date
    Given a book that is <kind>
    When the reader clicks to borrow it
    Then the reader sees that it is due in <days> days

    Examples:
      | kind          | days |
      | a classic     | 21   |
      | a new release | 7    |

  # GROUP 2: Refusals

  # Covers: AC2
  # @trace.scenario: LIB-4-UC1-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: LIB-4-UC1-BR2
  # @uclens.scenario: 1.0/e457701d/f7369fc3 AC2=4598404b-e8932 BR2=f7c04284-c4bb7
  @negative
  Scenario: A loan past the limit is refused
    Given a reader with 5 loans
    When the reader clicks to borrow a book
    Then the reader sees "Loan limit reached"

  # Open question: How large a fine?
  # Covers: —
  # @trace.scenario: LIB-4-UC1-SC5
  # @trace.sc_version: 1.1
  # @trace.business_rules: LIB-4-UC1-BR3
  # @uclens.review: SC5=55bc82f4 — BR3
  # @uclens.scenario: 1.1/6607e136/cbf62758 BR3=acf6bd00-debc0-9609b
  @negative @needs-decision
  Scenario: An unpaid fine stops a loan
    Given a reader with an unpaid fine
    When the reader clicks to borrow a book
    Then the loan is refused
    And the reader sees the fine

  # Covers: AC1
  # @trace.scenario: LIB-4-UC1-SC6
  # @trace.sc_version: 1.0
  # @uclens.scenario: 1.0/44657cd7/- AC1=6193624c-144b4 BR1=b25c6b0a-5d00d
  @smoke
  Scenario: The receipt shows the due date
    Given these books
      | title       | kind    |
      | Truyện Kiều | classic |
    When the reader borrows them
    Then the receipt reads
      """
      Due in 21 days
      """

# === PRD COVERAGE ===
#   AC1 → SC1, SC6
#   AC2 → SC4
#   LIB-4-UC1-BR1 → SC1
#   LIB-4-UC1-BR2 → SC4
#   LIB-4-UC1-BR3 → SC5
#   LIB-4-UC1-BR4 → waived
