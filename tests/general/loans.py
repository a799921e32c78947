"""A library's requirements in several shapes, and ways to see where they stand."""

from tests.features.desk import record
from tests.support.command import rows_of

SPEC_KIT = "specs/001-loans/spec.md"
STORIES = """\
# Feature Specification: Loans

## User Scenarios & Testing

### User Story 1 - Borrow (Priority: P1)

**Acceptance Scenarios**:

1. **Given** a reader with no loans, **When** the reader borrows a book, **Then** the loan is made.

### User Story 2 - Pay a fine (Priority: P2)

**Acceptance Scenarios**:

1. **Given** a fine, **When** the reader pays by card, **Then** a receipt is printed.

"""
GENERAL = """\
### Edge Cases

- What happens when the library is closed?
- What happens when a membership has lapsed? Nothing is lent.

## Requirements

### Functional Requirements

- **FR-001**: Readers MUST be able to borrow a book.
- **FR-002**: Passwords MUST be hashed.

### Key Entities

- **Loan**: a book and a date

## Success Criteria

- **SC-001**: Membership grows by a tenth.
"""
OWN = (
    '# LIB-5 Returns\n\n#### LIB-5-UC1: Return\n\n**AC1:** When a reader returns a book, they see "Thanks".\n'
)


def pass_all(root, ledgers=".trace/**/*.tsv"):
    for ledger in root.glob(ledgers):
        for key in rows_of(ledger):
            record(ledger, key, qc_status="pass", qc_run_at="2026-01-03", qc_owner="mai")


def general(uclens):
    """The verdict on each general requirement of the only PRD."""
    (prd,) = uclens("trace", "--json").json["prds"]
    return {own["id"]: own["verdict"] for own in prd["requirements"]}


def features(uclens, *paths):
    """The features by their use case."""
    prds = uclens("trace", *paths, "--json").json["prds"]
    return {one["uc_id"]: feature for prd in prds for one in prd["use_cases"] for feature in one["features"]}


def gate(uclens, *paths):
    """The messages of the gate's errors. Its exit status and the page's answer must agree with them."""
    ran = uclens("check", *paths, "--require-passing", "--format", "json")
    errors = [f"{own['path']}: {own['message']}" for own in ran.json if own["severity"] == "error"]
    assert ran.code == bool(errors)
    if (summary := uclens("trace", *paths, "--markdown")).code == 0:
        assert summary.out.startswith("## Not ") == bool(errors)
    return errors
