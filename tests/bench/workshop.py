"""The scratch folder of one benchmark run: its projects, and the way that uclens is started in them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.bench.prds import prd, use_cases_in
from tests.bench.scripted import scripted
from tests.bench.shapes import SHAPES, TICKET
from tests.support.authors import covering

UCLENS = [sys.executable, "-m", "uclens"]
RELEASED = list(filter(None, [os.environ.get("UCLENS_RELEASED")]))
"""The `uclens` of the last release, if there is one to compare with."""

_SETTINGS = """\
project:
  name: "Kho trung chuyển"
domains: ["kho"]
tech_stack:
  language: "Python 3.11"
  test_framework: "pytest"
paths:
  specs_dir: "specs"
  business_dictionary: "specs/domain-knowledge/business-dictionary.md"
uclens:
  platform: web
"""
_DICTIONARY = """\
# Từ điển nghiệp vụ

| Thuật ngữ | Ý nghĩa |
|---|---|
| **Kiện hàng** | Một gói đã đóng, có mã vạch riêng |
| **Bưu cục** | Nơi nhận hàng từ người gửi và phát hàng cho người nhận |
| **Trưởng ca** | Người chịu trách nhiệm về kho trong một ca làm việc |
| **Hành trình** | Các nơi mà kiện hàng đã đi qua, theo thứ tự thời gian |

## Banned Terms

| ❌ Do NOT use | ✅ Use instead |
|---|---|
| bưu kiện / gói đồ | kiện hàng |
| shipper | tài xế |
| khách | người gửi |
| tracking | hành trình |
| chi nhánh | bưu cục |
"""
_IMPORT_ALL = """\
import anthropic, importlib, pkgutil, uclens
for module in pkgutil.walk_packages(uclens.__path__, "uclens."):
    if module.name != "uclens.__main__":
        importlib.import_module(module.name)
anthropic.AsyncAnthropic(api_key="unused").messages.batches
"""


def prd_path(root, number=1):
    return root / f"specs/kho/van-hanh-{number}/KHO-{number}.md"


class Workshop:
    def __init__(self, folder):
        self.folder = folder
        self._count = 0
        self._with_features = {}
        dropped = ("ANTHROPIC_", "LC_", "LANG", "XDG_", "PYTHONDONTWRITEBYTECODE")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        # An installed package is byte-compiled. Here the .pyc files go to the scratch folder.
        self.environment |= {
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "PYTHONPYCACHEPREFIX": str(folder / "pyc"),
        }
        subprocess.run([sys.executable, "-c", _IMPORT_ALL], env=self.environment, check=True)

    def project(self, use_cases, *, prds=1, options=""):
        """A new project without features. `options` are further lines for the settings of uclens."""
        self._count += 1
        root = self.folder / f"project-{self._count}"
        files = {
            root / ".agent/project-context.yaml": _SETTINGS + options,
            root / ".marksman.toml": '[core]\ntext_sync = "incremental"\n',
            root / "specs/domain-knowledge/business-dictionary.md": _DICTIONARY,
        } | {prd_path(root, number): prd(f"KHO-{number}", use_cases) for number in range(1, prds + 1)}
        for path, text in files.items():
            _write(path, text)
        return root

    def with_features(self, lines, author=covering):
        """A project whose one PRD has about this length, and an up-to-date feature for each use case."""
        if (lines, author) not in self._with_features:
            root = self._with_features[lines, author] = self.project(use_cases_in(lines))
            with scripted(author=author) as server:
                self.run(root, "generate-bdd", "specs", "--yes", server=server)
        return self._with_features[lines, author]

    def in_shape(self, name, lines):
        """A project with one document of this shape, and an up-to-date feature for each use case."""
        if (name, lines) not in self._with_features:
            root = self._with_features[name, lines] = self.project(0, prds=0)
            _write(root / SHAPES[name].path, SHAPES[name].text(lines))
            with scripted() as server:
                self.run(root, "generate-bdd", SHAPES[name].path, "--yes", server=server)
        return self._with_features[name, lines]

    def repository(self, prds, lines, author=covering):
        """Copies of one PRD with its features and ledgers, each under a ticket of its own."""
        model, root = self.with_features(lines, author), self.project(0, prds=0)
        paths = [path for path in model.rglob("*") if path.is_file() and "van-hanh-1" in path.parts]
        texts = {path.relative_to(model).as_posix(): path.read_text(encoding="utf-8") for path in paths}
        for number in range(1, prds + 1):
            for pair in texts.items():
                name, text = (
                    one.replace(TICKET, f"KHO-{number}").replace("van-hanh-1", f"van-hanh-{number}")
                    for one in pair
                )
                _write(root / name, text)
        return root

    def copy(self, root):
        self._count += 1
        return Path(shutil.copytree(root, self.folder / f"project-{self._count}"))

    def start(self, root, *arguments, server=None, output=subprocess.PIPE, program=UCLENS):
        return subprocess.Popen(
            [*program, *map(str, arguments)],
            cwd=root,
            env=self.environment | (server.environment() if server else {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            encoding="utf-8",
        )

    def run(self, root, *arguments, server=None, codes=(0,), program=UCLENS):
        with self.start(root, *arguments, server=server, program=program) as process:
            out, err = process.communicate()
        if process.returncode not in codes:
            raise RuntimeError(
                f"uclens {arguments} ended with {process.returncode}:\n{out[-2000:]}{err[-2000:]}"
            )
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
