"""Makes documents at random from every construct that uclens reads.

Each table lists the ways to write one part. `{n}` stands for a use case's number, `{uc}` for its id,
`{ac}` and `{br}` for its first criterion and rule, and `{text}` for a sentence.
"""

from random import Random

SENTENCES = [
    "The reader has a card",
    'The reader sees "Limit  reached" and “ Try later ”',
    "Bạn đọc đã đăng nhập, và có thẻ thư viện",
    "Ba\u0323n đo\u0323c co\u0301\u00a0the\u0309",
    "A fee of 5,000 VND is due — at once — after 14 days",
    "It holds as {br} says, and as BR1–BR2 do",
    "See {uc}-{br}, {ac} and UC1",
    "Ids of others stay, such as PAY-9-UC2-BR7, SC-4-UC1 and UC1.2a",
    "Q1 is open, and so is the shop in Q4",
    "The [rules](https://example.test/rules) and ![a map](map.png) apply",
    "It is ~~free~~ **paid**, *always*, and `fee = days*rate*2`",
    "Write to <reader name> &amp; wait<br>for <b>one</b> day <!-- not two -->",
    "A long line that is\nwrapped by hand",
    "The desk opens at 08:00. It closes at 17:00; then loans wait",
    "If the book is late → a fee; otherwise → none",
    "Emoji 📚, a pasted\u2028separator and a non\u2011breaking hyphen",
]
LABELS = [
    ("Actor", "Description", "Pre-condition", "Post-condition"),
    ("Tác nhân", "Mô tả", "Điều kiện trước", "Điều kiện sau"),
    ("ACTORS", "description", "Preconditions", "Postconditions"),
]
FIELDS = [
    "**{label}:** {text}",
    "**{label}**: {text}  ",
    "**{label}** — {text}",
    "{label}: {text}",
    "- **{label}:** {text}",
    "**{label}:**\n{text}",
    "**{label}:**\n\n{text}",
    "**{label}:**\n- {text}\n- The library is open",
    "**{label}:**\n\n1. {text}\n2. The library is open\n   - on weekdays",
    "**{label}**\n- [ ] {text}",
    "- **{label}:**\n  - {text}",
    "##### {label}\n\n{text}",
    "##### {label}\n\n- {text}\n- {br}",
    "| Field | Value |\n|---|---|\n| {label} | {row} |\n| Mô tả | |",
    "**{label}:**",
    "",
]
HEADINGS = [
    "#### {uc}: Borrow {thing}",
    "### {uc} — Borrow {thing}",
    "#### **{uc}: Mượn {thing}**",
    '#### {uc}: Borrow "the  {thing}"',
    "#### UC{n}: Borrow {thing}",
]
RELATED = [
    "**Related AC:** {ac}",
    "**AC liên quan:** {ac}, AC1",
    "**Related AC:**\n- {ac}",
    "**Related AC:** AC1–{ac}",
    "",
]
CRITERIA = [
    "**{ac}:** {text}. _(BR: {uc}-{br})_",
    "- **{ac}:** {text} ({br})\n  - and the card is kept\n  - and the desk is told",
    "**{ac}:** Given a card ({br})\nWhen a book is scanned\nThen {text}",
    "| ID | Criterion |\n|---|---|\n| {ac} | {row} ({br}) |",
    "| ID | Given | When | Then |\n|---|---|---|---|\n| {ac} | a card ({br}) | it is scanned | {row} |",
    "**{ac}:**\n\n{text} ({br})",
]
RULES = [
    "| ID | Business Rule |\n|---|---|\n| {uc}-{br} | {row} |",
    "**Business Rule**\n\n| ID | Business Rule | Business Logic |\n|---|---|---|\n"
    "| {uc}-{br} | {row} | - Late → a fee<br>- On time → none |",
    "| Mã | Quy tắc | Ưu tiên |\n|:-:|---|---|\n| **{br}** | {row} | Cao |\n| ~~BR9{n}~~ | ~~Cũ~~ | |",
    "- **{br}:** {text}",
    "**{br}:** {text}\n- for books\n- for maps",
    "##### {br}: Loans\n\n{text}",
]
EXTRAS = [
    "",
    "> **Note {br}:** {text}\n>\n> A second paragraph.",
    "```gherkin\nGiven  a   card\n\n  Then {row}\n```",
    "<table><tr><td>{row}</td></tr></table>",
    "<!-- {text} -->",
    "| Days | Fee |\n|---|---|\n| 1 | {row} |",
    "**Main flow:**\n1. The reader scans a book\n2. {text}\n\n**Exceptions:**\n- 1a. The book is unknown",
    "    indented  {row}",
    "##### Differences from UC1\n\n{text}",
    "{text}\n---",
]
UNNUMBERED = [
    "{text}",
    "**Acceptance Criteria:**\n\n- [ ] {text}\n- [ ] The loan is listed",
    "**Main flow:**\n1. The reader scans a book\n2. {text}",
    "- **AC-0{n}-01:** {text}\n- **AC-0{n}-02:** The loan is listed",
]
METADATA = [
    "# {ticket} Loans\n\n| Field | Value |\n|---|---|\n| **PRD ID** | {ticket} |\n| **Status** | approved |",
    "---\nprd_id: {ticket}\nversion: 1.1\n---\n\n# Loans",
    "# Mượn sách\n\n**Mã PRD:** {ticket}\n\n**Phiên bản:** 2.0",
]
ABOVE = [
    "## Conventions\n\n- {text}\n- Days are whole",
    "## d. Quy ước\n\n**Actor:**\n- {text}",
    "**Conventions:**\n- {text}\n- Exceptions:\n  - holidays",
    "## Scope\n\n**In Scope**\n- {text}\n\n**Out of Scope**\n- Fines",
    "## User Story\n\n- **As a** reader\n- **I want to** borrow",
]
BELOW = [
    "## Assumptions\n\n- **Q1 — Holidays:** {text} (BR1)",
    "## Non-functional requirements\n\n- {text}",
    "## Wireframe\n\n### Screen 1: Desk\n\n| Part | Detail |\n|---|---|\n| List | {row} (BR1) |",
    "## Change Log\n\n| Version | Changes |\n|---|---|\n| 1.1 | BR7 removed |",
    "### ~~UC8: Renew~~\n\n{text}",
]
STATES = "| State | Trigger | Behaviour |\n|---|---|---|\n"
DESIGNS = [
    f"## Screen 1: Desk\n\n### Screen States\n\n{STATES}| default | Opened | A list |\n"
    "| loading | Scanned (BR1) | {row} |\n| empty | N/A | N/A |",
    f"## Màn hình 2: Quầy\n\n{STATES}| lỗi (mạng) | Mất mạng | {{row}} |",
    f"## Screen 3: Shelf\n\n### Screen States\n\n{STATES}| error | Refused (BR1) | {{row}} |\n\n"
    f"### Example content\n\n{STATES}| error | Refused (BR1) | An example |",
    "## Screen 4: Card\n\n| UI states | Behaviour |\n|---|---|\n| blocked (BR1) | {row} |",
    "## Criteria\n\n| ID | Criterion | Verified by |\n|---|---|---|\n| AC-UI1 | {row} (BR1) | QA |\n"
    "| AC-UI2 | Colours match Figma | Designer |\n| AC-UI3 | Choosing a colour shows it (BR1) | PO |",
]
OTHER_SHAPES = {
    ".kiro/specs/{name}/requirements.md": "# Requirements Document\n\n## Introduction\n\n{text}\n\n"
    "## Requirements\n\n### Requirement 1\n\n**User Story:** As a reader, I want a {thing}.\n\n"
    "#### Acceptance Criteria\n\n1. WHEN a book is scanned THEN the desk SHALL say: {row}\n"
    "2. THE desk SHALL keep a list",
    "openspec/specs/{name}/spec.md": "# Loans\n\n## Requirements\n\n### Requirement: Borrow {thing}\n\n"
    "The desk SHALL lend. {text}\n\n#### Scenario: A free book\n\n- **WHEN** it is scanned\n- **THEN** {row}",
    "specs/001-{name}/spec.md": "# Feature Specification: Loans\n\n"
    "### User Story 1 - Borrow {thing} (Priority: P1)\n\n{text}\n\n**Acceptance Scenarios**:\n\n"
    "1. **Given** a card, **When** a book is scanned, **Then** {row}\n\n### Edge Cases\n\n- No power?\n\n"
    "## Requirements\n\n- **FR-001**: {text}",
    "docs/{name}/epics.md": "## Epic 1: Loans\n\n### Story 1.1: Borrow {thing}\n\nAs a reader,\n{text}\n\n"
    "**Acceptance Criteria:**\n\n**Given** a card\n**When** a book is scanned\n**Then** {row}",
    "docs/{name}-stories.md": "# Stories\n\n### US-LIB-001: Borrow {thing}\n\n{text}\n\n"
    "#### Acceptance Criteria\n\n- [ ] {row}\n- [ ] The loan is listed",
    "docs/{name}-srs.md": "# Use cases\n\n## UC-01: Borrow {thing}\n\n**Preconditions:**\n- {text}\n\n"
    "**Main flow:**\n1. The reader scans a book\n2. {row}\n\n**Alternative flows:**\n- 1a. It is unknown",
}
_THINGS = ["book", "map", "film", "record", "atlas", "journal"]


class _Writer:
    """Fills in the templates of one document."""

    def __init__(self, random, ticket):
        self.random, self.ticket = random, ticket

    def fill(self, template, number=1, **more):
        ids = {"n": number, "uc": f"{self.ticket}-UC{number}", "ac": f"AC{number}", "br": f"BR{number}"}
        text = self.random.choice(SENTENCES).format(**ids)
        words = {"text": text, "row": text.replace("\n", " "), "thing": _THINGS[number]}
        return template.format(ticket=self.ticket, **ids, **words, **more)

    def one_of(self, templates, number=1, **more):
        return self.fill(self.random.choice(templates), number, **more)

    def some_of(self, templates):
        return [self.fill(template) for template in self.random.sample(templates, 2)]

    def prd(self):
        criteria, sections = [], []
        for number in range(1, self.random.randint(2, 3) + 1):
            sections.append(self.one_of(HEADINGS, number))
            sections += [self.one_of(FIELDS, number, label=label) for label in self.random.choice(LABELS)]
            if number > 1 and self.random.random() < 0.25:
                sections.append(self.one_of(UNNUMBERED, number))
                continue
            sections.append(self.one_of(RELATED, number))
            self.random.choice([criteria, sections]).append(self.one_of(CRITERIA, number))
            sections += [self.one_of(RULES, number), self.one_of(EXTRAS, number)]
        above = [self.one_of(METADATA), *self.some_of(ABOVE), "## Acceptance Criteria", *criteria]
        return _joined([*above, "## Use cases", *sections, *self.some_of(BELOW)])


def _joined(parts):
    return "\n\n".join(filter(None, parts)) + "\n"


def documents(seed, count):
    """Give the texts of so many documents by their paths. Every fourth has another tool's shape."""
    random, texts = Random(seed), {}
    for number in range(1, count + 1):
        ticket = f"LIB-{number}"
        writer = _Writer(random, ticket)
        if number % 4 == 0:
            path, template = list(OTHER_SHAPES.items())[number // 4 % len(OTHER_SHAPES)]
            texts[path.format(name=f"loans{number}")] = writer.fill(template) + "\n"
            continue
        folder = f"specs/lending/loans{number}"
        texts[f"{folder}/{ticket}-loans.md"] = writer.prd()
        if number % 4 == 1:
            design = _joined(["# Design", *writer.some_of(DESIGNS)])
            texts[f"{folder}/design-spec/{ticket}-design-spec-web-loans.md"] = design
    return texts
