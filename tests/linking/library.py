"""The example with a spec, code and ordinary tests, and a scripted model that links them."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.features.repository import Repository
from tests.support.library import write
from tests.support.messages_server import Reply

EXAMPLE = Path(__file__).parents[2] / "examples" / "library"
SPEC, TESTS, CODE = ".kiro/specs/loans/requirements.md", "tests/test_library.py", "library.py"
LIMIT, DUE, RETURN, NOT_ON_LOAN = "loans-UC1-AC1", "loans-UC1-AC2", "loans-UC2-AC1", "loans-UC2-AC2"
_FLAGS = "--junitxml=reports/junit.xml --continue-on-collection-errors"
PYTEST = f"{subprocess.list2cmdline([sys.executable])} -B -m pytest {_FLAGS}"


def claim(words, test, relation, *quotes, note=""):
    """What the model says of the scenario that has some words, and the test that has some name."""
    return {"scenario": words, "test": test, "quotes": list(quotes), "note": note, "relation": relation}


REFUSES = claim("5 loans", "test_sixth_loan", "proves", "with pytest.raises(Refused):")
FOURTEEN = claim(
    "21 days",
    "test_due_date",
    "contradicts",
    'assert library.loans["Emma"] == 14',
    note="The test expects 14 days, and the requirement says 21.",
)
ENDS = claim(
    "end the loan",
    "test_return",
    "partly",
    "assert library.loans == {}",
    note="Nothing asserts that the book is on the shelf.",
)


def scenarios_in(prompt):
    part = re.search(r"(?s)<feature>(.*)</feature>", prompt)[1]
    return dict(re.findall(r"(?ms)^## (SC\d+)(.*?)(?=^## |\Z)", part))


def answer_to(prompt, claims):
    """The claims about a request's scenarios, with the ids that the request gives them and the tests."""
    tests = {name: key for key, name in re.findall(r"(?m)^## (T\d+) › (?:.* › )?(.*)", prompt)}
    links = [
        own | {"scenario": key, "test": tests.get(own["test"], own["test"])}
        for key, text in scenarios_in(prompt).items()
        for own in claims
        if own["scenario"] in text
    ]
    return json.dumps({"links": links})


def copy_example(root):
    shutil.copytree(EXAMPLE, root, ignore=shutil.ignore_patterns("__pycache__", ".*_cache"))
    return root


class Library:
    def __init__(self, root, uclens, service):
        self.root, self.uclens, self.service = root, uclens, service
        settings = {
            "conventions": {"test_command": PYTEST},
            "uclens": {"platform": "system", "test_reports": ["reports/junit.xml"]},
        }
        write(root / ".agent/project-context.yaml", json.dumps(settings))
        write(root / ".gitignore", "reports/\n")
        self.repository = Repository(root)
        self.repository.commit()
        self.says(REFUSES, FOURTEEN, ENDS)

    def says(self, *claims):
        self.service.respond = lambda request: Reply(answer_to(request.text, claims))

    def test(self):
        return self.uclens("test", "--yes")

    def link(self, *flags):
        self.service.requests.clear()
        return self.uclens("link", "--yes", *flags)

    @property
    def asked(self):
        """The requirements' texts of the scenarios that the last `link` asked about."""
        texts = [text for request in self.service.requests for text in scenarios_in(request.text).values()]
        return sorted(re.search(r"Requirement \S+: (.*)", text)[1] for text in texts)

    @property
    def requirements(self):
        prds = self.uclens("trace", "--json").json["prds"]
        return {
            f"{use_case['uc_id']}-{own['id'].rpartition('-')[2]}": own
            for use_case in prds[0]["use_cases"]
            for feature in use_case["features"]
            for own in feature["requirements"]
        }

    def verdict(self, requirement):
        return self.requirements[requirement]["verdict"]

    def why(self, requirement):
        return self.requirements[requirement]["why"]

    def feature(self, number=1):
        (path,) = self.root.glob(f".kiro/**/loans-UC{number}-*.feature")
        return path

    def findings(self, code, *flags):
        found = self.uclens("check", "--format", "json", *flags).json
        return [(own["path"], own["line"], own["message"]) for own in found if own["code"] == code]
