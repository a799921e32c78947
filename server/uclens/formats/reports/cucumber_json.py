"""Cucumber JSON, as cucumber-js, Cucumber-JVM and pytest-bdd write it, and behave's shape of the same."""

from collections.abc import Iterator

from pydantic import BaseModel, TypeAdapter

from uclens.formats.reports.report import BrokenReport, Report, ReportedStep, ReportedTest, with_steps
from uclens.i18n import _


class _Outcome(BaseModel):
    """How a step or a hook ended."""

    status: str
    error_message: str | list[str] | None = None


class _Step(BaseModel):
    """A step or a hook. behave gives no result to a step that it never reached."""

    name: str | None = None
    hidden: bool = False
    result: _Outcome = _Outcome(status="skipped")
    before: list["_Step"] = []
    after: list["_Step"] = []

    def reported(self) -> ReportedStep:
        message = self.result.error_message or ""
        return ReportedStep(
            text="" if self.hidden else self.name or "",
            status=self.result.status.lower(),
            message=message if isinstance(message, str) else "\n".join(message),
        )


class _Named(BaseModel):
    """A tag or a comment."""

    name: str = ""
    value: str = ""


class _Element(BaseModel):
    """A scenario, a row of an outline, or a Background."""

    id: str = ""
    type: str = "scenario"
    name: str = ""
    status: str | None = None
    tags: list[_Named | str] = []
    comments: list[_Named] = []
    before: list[_Step] = []
    steps: list[_Step] = []
    after: list[_Step] = []


class _Feature(BaseModel):
    """A feature, with what ran of it."""

    name: str
    uri: str = ""
    location: str = ""
    elements: list[_Element] = []


_FEATURES = TypeAdapter(list[_Feature])


def read_cucumber_json(value: object) -> Report:
    features = _FEATURES.validate_python(value)
    if features and not any("elements" in feature.model_fields_set for feature in features):
        raise BrokenReport(_("the JSON is no report of Cucumber or behave"))
    return Report([test for feature in features for test in _tests(feature)])


def _tests(feature: _Feature) -> Iterator[ReportedTest]:
    background: list[_Step] = []
    for element in feature.elements:
        if element.type == "background":
            # Cucumber-JVM reports it before each scenario. behave repeats its steps in the scenario instead.
            background = [step for step in element.steps if "result" in step.model_fields_set]
        elif element.type != "scenario_outline":
            yield _test(feature, element, background)
            background = []


def _test(feature: _Feature, element: _Element, background: list[_Step]) -> ReportedTest:
    tags = (tag if isinstance(tag, str) else tag.name for tag in element.tags)
    comments = (comment.value for comment in element.comments if "@trace.scenario" in comment.value)
    test = ReportedTest(
        name=element.name,
        result="not_run",
        group=feature.name,
        file=feature.uri or feature.location.rpartition(":")[0],
        labels=(*tags, *comments),
        may_lack_steps=element.id.startswith("test_"),
    )
    steps = [step.reported() for step in (*background, *element.steps)]
    with_hooks: list[_Element | _Step] = [element, *background, *element.steps]
    for hooked in with_hooks:
        steps += [hook.reported()._replace(text="") for hook in (*hooked.before, *hooked.after)]
    if element.status in ("failed", "hook_error") and not any(step.status == "undefined" for step in steps):
        steps.append(ReportedStep("", element.status))
    return with_steps(test, steps)
