"""One use case's part of its PRD's technical design."""

import re
from pathlib import Path

from uclens.codegen.sandbox.protected import is_secret
from uclens.formats.ids import mentions, uc_key
from uclens.formats.markdown import read_markdown
from uclens.project.feature_ref import FeatureRef

_LONGEST_OWN, _LONGEST_GENERAL = 24_000, 6_000


def tech_design(ref: FeatureRef) -> str:
    project = ref.project
    elsewhere = project.tech_docs_dir.joinpath(*project.place_of(ref.prd_path, ref.prd))
    name = re.compile(rf"{re.escape(ref.prd.ticket)}-tech-design\b", re.I)
    for folder in (elsewhere / "tech-docs", ref.prd_path.parent / "tech-docs", elsewhere):
        for path in project.companions(ref.prd_path, folder):
            if name.match(path.name) and not _leads_to_a_secret(project.confine(path), project.root):
                return part_for(project.files.read(path) or "", ref.use_case.id)
    return ""


def _leads_to_a_secret(path: Path, root: Path) -> bool:
    return path.is_symlink() and is_secret(path.resolve().relative_to(root.resolve()))


def part_for(text: str, uc_id: str) -> str:
    """What stands under a heading that names the use case, after the start of what names no other."""
    number = uc_key(uc_id)[1]
    headings = {line.number: line for line in read_markdown(text).lines if line.kind == "heading"}
    above: list[tuple[int, set[str]]] = []
    own, general = [], []
    for index, line in enumerate(text.split("\n")):
        named = {mention.number if mention.kind == "UC" else mention.uc for mention in mentions(line)} - {""}
        if heading := headings.get(index):
            above = [entry for entry in above if entry[0] < heading.level] + [(heading.level, named)]
        owners = next((owners for _level, owners in reversed(above) if owners), named)
        if number in owners:
            own.append(line)
        elif not owners:
            general.append(line)
    return "\n\n".join(filter(None, (_within(general, _LONGEST_GENERAL), _within(own, _LONGEST_OWN))))


def _within(lines: list[str], longest: int) -> str:
    text = "\n".join(lines).strip()
    return text if len(text) <= longest else text[:longest].rpartition("\n")[0] + "\n[cut short]"
