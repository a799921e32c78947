"""Whether a PRD fits one conversation."""

from dataclasses import dataclass
from typing import Literal

from uclens.i18n import _, ngettext

MANY_CRITERIA = 10


@dataclass(frozen=True, slots=True)
class Complexity:
    """A PRD's size against the project's thresholds."""

    use_cases: int
    lines: int
    max_use_cases: int
    max_lines: int

    @property
    def exceeded(self) -> list[str]:
        over = {"uc_count": self.use_cases > self.max_use_cases, "line_count": self.lines > self.max_lines}
        return [name for name, is_over in over.items() if is_over]

    @property
    def mode(self) -> Literal["single", "orchestrated"]:
        return "orchestrated" if self.exceeded else "single"

    @property
    def mode_name(self) -> str:
        return _("orchestrated") if self.exceeded else _("single")

    def summary(self) -> str:
        use_cases = ngettext("{count} UC", "{count} UCs", self.use_cases).format(count=self.use_cases)
        lines = ngettext("{count} line", "{count} lines", self.lines).format(count=self.lines)
        return f"{use_cases} · {lines} · {self.mode_name}"
