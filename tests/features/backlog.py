"""A team's use cases as data, from which its PRDs are written."""

import shutil
from dataclasses import dataclass, field, replace


@dataclass
class UseCase:
    """Its name tells it from all others, whatever its id."""

    ticket: str
    number: int
    name: str
    rules: dict[str, int] = field(default_factory=dict)
    """The edition of each rule, by its topic."""

    @property
    def id(self):
        return f"{self.ticket}-UC{self.number}"


def prd_path(root, ticket):
    return root / "specs" / "shop" / ticket.lower() / f"{ticket}.md"


def prd_text(use_cases):
    """Criteria and rules are numbered through the whole PRD, so that one more renumbers those after it."""
    paragraphs, number = [], 0
    for use_case in sorted(use_cases, key=lambda use_case: use_case.number):
        paragraphs += [f"## {use_case.id}: {use_case.name}", f"A user wants to {use_case.name.lower()}."]
        for topic, edition in use_case.rules.items():
            number += 1
            paragraphs.append(f"**AC{number}:** When a user asks for {topic}, the user sees it. (BR{number})")
            paragraphs.append(f'**BR{number}:** The answer is "{topic} v{edition}".')
    return "\n\n".join(paragraphs) + "\n"


def write_prds(root, use_cases):
    for path in root.glob("specs/**/*.md"):
        path.unlink()
    for ticket in {use_case.ticket for use_case in use_cases}:
        path = prd_path(root, ticket)
        path.parent.mkdir(parents=True, exist_ok=True)
        own = [use_case for use_case in use_cases if use_case.ticket == ticket]
        path.write_text(prd_text(own), encoding="utf-8")


def copy_folder(root, ticket, new_ticket):
    """A PRD with its features, as a template. Returns the new folder."""
    return shutil.copytree(prd_path(root, ticket).parent, prd_path(root, new_ticket).parent)


def next_number(use_cases, ticket):
    return 1 + max((use_case.number for use_case in use_cases if use_case.ticket == ticket), default=0)


def merged(base, ours, theirs):
    """The use cases as a person resolves them. Where both branches changed one thing, theirs stands."""
    base, ours, theirs = ({use_case.name: use_case for use_case in side} for side in (base, ours, theirs))
    use_cases = []
    for name in ours | theirs:
        if name in ours and name in theirs:
            use_case = _merged_use_case(base[name], ours[name], theirs[name])
        elif name not in base:
            use_case = (ours | theirs)[name]
        else:
            continue
        if use_case.id in {other.id for other in use_cases}:
            everything = [*ours.values(), *theirs.values(), *use_cases]
            use_case.number = next_number(everything, use_case.ticket)
        use_cases.append(use_case)
    return use_cases


def _merged_use_case(base, ours, theirs):
    rules = {}
    for topic in ours.rules | theirs.rules:
        side = ours if theirs.rules.get(topic) == base.rules.get(topic) else theirs
        if topic in side.rules:
            rules[topic] = side.rules[topic]
    return replace(ours if theirs.id == base.id else theirs, rules=rules or theirs.rules)
