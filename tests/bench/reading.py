"""The living report of a large repository, in Chromium."""

import shutil
import time
from statistics import median

from playwright.sync_api import sync_playwright

from tests.bench.figures import Row
from tests.bench.repository import LINES
from tests.e2e.conftest import CHROMIUMS

PRDS = 200
UNTIL_PAINTED = """async ([id, value]) => {
  const began = performance.now(), control = document.getElementById(id);
  control.value = value;
  control.dispatchEvent(new Event("input"));
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - began;
}"""


def page(workshop):
    root = workshop.repository(PRDS, LINES)
    began = time.monotonic()
    workshop.run(root, "trace", "--html", "trace.html")
    seconds, path = time.monotonic() - began, root / "trace.html"
    scenarios = path.read_text(encoding="utf-8").count("<pre>")
    size = f"{path.stat().st_size / 1e6:.1f} MB, {scenarios:,} scenarios, written in {seconds:.0f} s"
    yield Row(f"`trace --html`, {PRDS} PRDs", size)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(filter(None, map(shutil.which, CHROMIUMS))))
        timings = [_read(browser.new_page(), path) for _turn in range(3)]
    path.unlink()
    for name in timings[0]:
        yield Row(f"… in Chromium: {name}", f"{median(timing[name] for timing in timings):,.0f} ms")


def _read(tab, path):
    tab.goto(path.as_uri())
    tab.wait_for_function("performance.getEntriesByName('first-contentful-paint').length")
    timing = {
        "the first screen": tab.evaluate(
            "performance.getEntriesByName('first-contentful-paint')[0].startTime"
        ),
        "all loaded": tab.evaluate("performance.getEntriesByType('navigation')[0].domContentLoadedEventEnd"),
        "a filter": tab.evaluate(UNTIL_PAINTED, ["verdict", "not-run"]),
        "the first search": tab.evaluate(UNTIL_PAINTED, ["search", "uc2"]),
        "a further search": tab.evaluate(UNTIL_PAINTED, ["search", "uc3"]),
    }
    tab.close()
    return timing
