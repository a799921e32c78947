"""Changes a PRD's stored findings. A new review replaces the open ones, and never a dismissal."""

from dataclasses import replace

from uclens.checks.review import Located, locate
from uclens.formats.findings import without_repeats
from uclens.project.reviews import ReviewFile
from uclens.review.material import Material
from uclens.review.reply import Checked


def store(file: ReviewFile, checked: Checked, material: Material) -> tuple[list[Located], bool]:
    """Store a reply's findings. Returns the open ones, and whether the file changed."""
    if checked.dropped and not checked.findings:
        # A reply of which nothing holds is no evidence that the earlier findings are settled.
        return [], False
    # A person may have dismissed one while the model was at work.
    dismissed = [finding for finding in file.load() if finding.dismissed]
    standing, keys = locate(dismissed, material.sources), {finding.key for finding in dismissed}
    news = [
        found
        for found in checked.findings
        if found.finding.key not in keys and not any(map(found.repeats, standing))
    ]
    changed = file.write(without_repeats([*dismissed, *(found.finding for found in news)]))
    return news, changed


def dismiss(file: ReviewFile, key: str) -> bool:
    """False if it has no such finding."""
    findings = file.load()
    if all(finding.key != key for finding in findings):
        return False
    file.write(
        tuple(replace(finding, dismissed=True) if finding.key == key else finding for finding in findings)
    )
    return True
