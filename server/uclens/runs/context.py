"""What agents are told of the project: the slim context of a sub-agent, or all of it for one conversation."""

import re

from uclens.formats.markdown import read_markdown
from uclens.formats.text import clean, label
from uclens.project.project import Project
from uclens.runs.payload import ConventionsContext, PathsContext, SlimContext, StackContext

_BULLETS = 5
_LONGEST_BULLET = 240


def slim_context(project: Project) -> SlimContext:
    settings = project.settings
    return SlimContext(
        project_name=settings.project.name,
        tech_stack=StackContext(**settings.tech_stack.model_dump()),
        conventions=ConventionsContext(**settings.conventions.model_dump(exclude={"test_command"})),
        paths=PathsContext(
            specs_dir=project.relative(project.specs_dir),
            trace_dir=project.relative(project.trace_dir),
            tech_docs_dir=project.relative(project.tech_docs_dir),
        ),
        architecture_summary="\n".join(
            f"- {line[:_LONGEST_BULLET]}" for line in _architecture(project)[:_BULLETS]
        ),
        domains=settings.domains or settings.project.domains,
        banned_terms=list(project.dictionary.banned),
    )


def full_context(project: Project) -> dict[str, str]:
    """Texts by name."""
    entities = project.settings.paths.core_entities
    is_markdown = entities.lower().endswith(".md")
    dictionary = project.dictionary
    return {
        "project_guide": _guide(project),
        "core_entities": clean(project.files.read(project.configured("core_entities", entities)) or "")
        if is_markdown
        else "",
        "dictionary": "\n".join(f"{term}: {meaning}" for term, meaning in dictionary.entries.items()),
    }


def _guide(project: Project) -> str:
    paths = (project.root / name for name in ("CLAUDE.md", "AGENTS.md"))
    texts = (project.files.parsed(path, clean) for path in paths if not project.ignored(path))
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


def _architecture(project: Project) -> list[str]:
    """The layer order, then the main rules."""
    given = project.settings.architecture
    layers = ": ".join(filter(None, (given.style, " → ".join(given.layers))))
    if layers or given.key_rules:
        return [layers, *given.key_rules] if layers else given.key_rules
    points: list[str] = []
    level = 0
    for line in read_markdown(_guide(project)).lines:
        if line.kind == "heading":
            if level and line.level <= level and points:
                break
            named = re.search(r"\b(?:architecture|kien truc)\b", label(line.text))
            level = level if level and line.level > level else line.level if named else 0
        elif level and line.continues and points:
            points[-1] += f" {line.text}"
        elif (
            level
            and line.kind not in ("head", "html")
            and re.search(r"\w", line.text)
            and "{{" not in line.text
        ):
            points.append(line.text)
    order = next((point for point in points if re.search("→|->", point)), None)
    return sorted(points, key=lambda point: point != order)
