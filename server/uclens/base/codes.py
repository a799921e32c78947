"""Every diagnostic code, with its usual severity. `make reference` writes the docs' list from this table."""

from enum import StrEnum
from typing import Literal, Self

Severity = Literal["error", "warning", "information", "hint", "off"]
Place = Literal["prd", "feature", "prd and feature", "ledger or any file"]


class Code(StrEnum):
    """A kind of diagnostic: its public name, its severity, where it is reported, its meaning and its fix."""

    severity: Severity
    place: Place
    meaning: str
    quick_fix: str

    def __new__(cls, name: str, severity: Severity, place: Place, meaning: str, quick_fix: str = "") -> Self:
        code = str.__new__(cls, name)
        code._value_ = name
        code.severity, code.place, code.meaning, code.quick_fix = severity, place, meaning, quick_fix
        return code

    TOO_MANY_USE_CASES = ("too-many-use-cases", "information", "prd", "The first use case past the threshold")
    PRD_TOO_LONG = ("prd-too-long", "information", "prd", "The PRD has more lines than the threshold")
    NO_CRITERIA = (
        "no-criteria",
        "information",
        "prd",
        "In a document of another shape, no criteria and no flow were found under a use case",
    )
    UNREAD_SENTENCES = (
        "unread-sentences",
        "information",
        "prd",
        "Sentences with must or shall lie outside every requirement, and so have no verdict",
    )
    MALFORMED_USE_CASE_HEADING = (
        "malformed-use-case-heading",
        "error",
        "prd",
        "A line looks like a use case and is not read as one. The message says why",
        "Correct it",
    )
    MALFORMED_REQUIREMENT = (
        "malformed-requirement",
        "warning",
        "prd",
        "A requirement or an assumption is not read as meant: its id or table is mistyped, or it is empty",
        "Correct it",
    )
    DUPLICATE_ID = (
        "duplicate-id",
        "error",
        "prd and feature",
        "An id is defined twice, two PRDs have one use case, or two features one use case and platform",
        "Take a free number, give a pasted use case its own ids, or sync",
    )
    WRONG_TICKET = (
        "wrong-ticket",
        "warning",
        "prd",
        "An id has another ticket or names another use case than the one it is in, or the ticket has a space",
        "Correct it",
    )
    UNKNOWN_REFERENCE = (
        "unknown-reference",
        "warning",
        "prd and feature",
        "An id is mistyped, not defined, or withdrawn",
        "Take the likeliest id",
    )
    UNASSIGNED_CRITERION = ("unassigned-criterion", "warning", "prd", "No use case has this criterion")
    UNASSIGNED_RULE = (
        "unassigned-rule",
        "warning",
        "prd",
        "No use case has this rule, as when a stray heading ends its section",
    )

    CRITERIA_LIST_MISMATCH = (
        "criteria-list-mismatch",
        "warning",
        "prd",
        "`Related AC` disagrees with the criteria that cite the use case's rules",
        "Add what it lacks",
    )
    BANNED_TERM = (
        "banned-term",
        "warning",
        "prd and feature",
        "The dictionary bans this term",
        "Use the replacement",
    )
    DESIGN_SPEC_OUTDATED = (
        "design-spec-outdated",
        "warning",
        "prd",
        "A design spec was built from another version",
    )
    STALE_FEATURE = (
        "stale-feature",
        "warning",
        "prd and feature",
        "The use case changed since its feature was written",
        "Update the feature",
    )
    UNCOVERED_DESIGN_ITEM = (
        "uncovered-design-item",
        "warning",
        "prd",
        "Every use case has its feature, and none covers this screen state or interface criterion",
    )

    REVIEW_FINDING = (
        "review-finding",
        "information",
        "prd and feature",
        "A review asks about these words, which may also be a design spec's or a test's",
        "Dismiss it",
    )

    NO_FEATURE = ("no-feature", "error", "prd", "With `--require-features`: the use case has no feature")
    OFFLINE_DRAFT = (
        "offline-draft",
        "error",
        "prd",
        "With `--require-features`: each of its features still has a draft scenario",
    )
    NOT_PASSING = (
        "not-passing",
        "error",
        "prd",
        "With `--require-passing`: a requirement is neither passing nor waived, or a failure has no scenario",
    )
    GHERKIN_SYNTAX = (
        "gherkin-syntax",
        "error",
        "feature",
        "The file does not parse, or has a merge conflict",
    )
    MISSING_COVERAGE = (
        "missing-coverage",
        "warning",
        "feature",
        "No scenario covers a requirement",
        "Waive it, accept a proposed waiver, or update the feature",
    )
    SCENARIO_NEEDS_REVIEW = (
        "scenario-needs-review",
        "warning",
        "feature",
        "A requirement changed under a scenario that a person wrote",
        "Mark it as reviewed",
    )
    STALE_WAIVER = (
        "stale-waiver",
        "warning",
        "feature",
        "A requirement changed after it was waived",
        "Renew the waiver",
    )
    LEDGER_OUT_OF_DATE = (
        "ledger-out-of-date",
        "warning",
        "feature",
        "A scenario was added, edited or removed by hand",
        "Sync",
    )
    ORPHANED_FEATURE = ("orphaned-feature", "warning", "feature", "No PRD has its use case", "Retire it")
    MOVED_USE_CASE = ("moved-use-case", "warning", "feature", "Its use case has another id now", "Sync")
    INCOMPLETE_SCENARIO = (
        "incomplete-scenario",
        "warning",
        "feature",
        "A scenario has no steps or no Then, and so covers nothing",
    )
    DUPLICATE_SCENARIO = (
        "duplicate-scenario",
        "warning",
        "feature",
        "Two scenarios have the same name, or the same steps",
    )
    LEFTOVER_TAGS = (
        "leftover-tags",
        "warning",
        "feature",
        "A scenario was deleted without its tags, which runners give to the next one",
        "Delete them, with its comments",
    )
    UNLINKED_SCENARIO = (
        "unlinked-scenario",
        "information",
        "feature",
        "A scenario names no requirement, so no change in the PRD flags it",
        "Name one of the use case's requirements",
    )

    LAPSED_LINK = (
        "lapsed-link",
        "information",
        "feature",
        "The scenario or the assertion of a linked test changed, or the test is gone",
        "Link the tests again",
    )
    CONTRADICTING_TEST = (
        "contradicting-test",
        "warning",
        "prd and feature",
        "A linked test asserts otherwise than the requirement. Its line is marked too",
        "Reject the link",
    )
    UNNOTICED_VALUE = (
        "unnoticed-value",
        "warning",
        "feature",
        "A step passed when a probe changed a value that it expects",
    )

    OPEN_QUESTION = ("open-question", "information", "prd and feature", "The PRD leaves something undecided")
    MALFORMED_LEDGER = (
        "malformed-ledger",
        "error",
        "ledger or any file",
        "A row has shifted or is repeated, or the file has a merge conflict",
    )
    UNKNOWN_RESULT = (
        "unknown-result",
        "warning",
        "ledger or any file",
        "A result's cell has an unknown word",
    )
    ORPHANED_CODE = (
        "orphaned-code",
        "error",
        "ledger or any file",
        "Code implements a scenario that is gone",
    )
    MISSING_CODE = (
        "missing-code",
        "warning",
        "ledger or any file",
        "A row names code or tests, and no file has their tags",
        "Take them out of the row",
    )
    UNKNOWN_TAG = (
        "unknown-tag",
        "warning",
        "ledger or any file",
        "A tag in source code names no scenario or use case of the project",
        "Take the likeliest scenario, or those that cover the criterion",
    )
    ORPHANED_LEDGER = ("orphaned-ledger", "warning", "ledger or any file", "A ledger belongs to no feature")
    NO_PRD = (
        "no-prd",
        "error",
        "ledger or any file",
        "With `--require-features` or `--require-passing`: no PRD with use cases was read",
    )

    NOT_READ = (
        "not-read",
        "error",
        "ledger or any file",
        "With `--require-passing`: a document or linked folder was passed over, or a feature has no use case",
    )
    OPEN_CHANGE = (
        "open-change",
        "information",
        "ledger or any file",
        "With `--require-passing`: an OpenSpec change is open, and the gate leaves it out",
    )
    MALFORMED_FILE = (
        "malformed-file",
        "error",
        "ledger or any file",
        "The file is not UTF-8, is too large or is in a newer format, or a PRD has a merge conflict or a "
        "damaged review",
    )
