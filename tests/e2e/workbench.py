"""The VS Code window, as a user sees it. Nouns give Playwright locators, for `expect` and `click`."""

import re
import time
from contextlib import suppress

from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tests.e2e.code_server import REPOSITORY

SCREENSHOTS = REPOSITORY / "build" / "screenshots"

# Monaco draws a line as many spans, with no-break spaces, so a word's place takes a DOM range.
_MIDDLE_OF_WORD = """(line, word) => {
    let offset = line.textContent.replaceAll("\\u00a0", " ").indexOf(word);
    if (offset < 0) throw new Error(`no “${word}” in “${line.textContent}”`);
    offset += Math.floor(word.length / 2);
    const nodes = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
    while (nodes.nextNode().length <= offset) offset -= nodes.currentNode.length;
    const range = document.createRange();
    range.setStart(nodes.currentNode, offset);
    range.setEnd(nodes.currentNode, offset + 1);
    const box = range.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""
_LENSES_ABOVE = """line =>
    [...line.closest(".monaco-editor")?.querySelectorAll(".codelens-decoration a") ?? []]
    .filter(lens => {
        const box = lens.getBoundingClientRect(), gap = line.getBoundingClientRect().top - box.top;
        return box.width > 0 && 0 < gap && gap < 30;
    })"""
_HOVER_CONTENT = """hover => [
    hover.innerText,
    [...hover.querySelectorAll(".rendered-markdown *")]
        .flatMap(each => [each.localName, ...[...each.classList].map(name => `.${name}`)]),
]"""
# The text area ends at the minimap, or else at the scroll bar.
_LENSES_CUT_OFF = """groups => groups.flatMap(group => {
    const box = selector => group.querySelector(selector).getBoundingClientRect();
    const left = box(".editor-scrollable").left;
    const edges = [box(".minimap"), box(".editor-scrollable > .scrollbar.vertical")];
    const right = Math.min(...edges.filter(edge => edge.width > 0).map(edge => edge.left));
    return [...group.querySelectorAll(".codelens-decoration > *")]
        .map(lens => [lens.parentNode.textContent, lens.getBoundingClientRect()])
        .filter(([, lens]) => lens.width > 0 && (lens.left < left || lens.right > right))
        .map(([row, lens]) => `${row}: ${lens.left} to ${lens.right}, of ${left} to ${right}`);
})"""
_TITLE = 'lens => lens.textContent.replaceAll("\\u00a0", " ").trim()'


def _appears(locator, seconds):
    with suppress(PlaywrightTimeout):
        locator.wait_for(timeout=seconds * 1000)
        return True
    return False


class Workbench:
    def __init__(self, page, editor, project):
        self.page = page
        self.editor = editor
        self.project = project
        self.keyboard = page.keyboard
        self.explorer_rows = page.locator(".explorer-folders-view .monaco-list-row")

    def until(self, condition, seconds=60):
        """Waits for something outside the window, such as a file or a process, and gives it."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, f"still false after {seconds} s"
            self.page.wait_for_timeout(100)
        return value

    def load(self, address):
        """In a browser, VS Code now and then shows a workspace file without its folders, and stays so."""
        no_folder = self.page.get_by_text("You have not yet added a folder")

        def loaded():
            self.page.goto(address)
            expect(self.explorer_rows.or_(no_folder).first).to_be_visible(timeout=90_000)
            return _appears(self.explorer_rows.first, 5)

        self.until(loaded, 120)

    def reload(self):
        with self.page.expect_navigation():
            self.palette("Developer: Reload Window")
        expect(self.page.locator(".part.statusbar .statusbar-item").first).to_be_visible(timeout=90_000)

    def screenshot(self, name):
        self.page.screenshot(path=SCREENSHOTS / f"{name}.png", animations="disabled")

    def show_side_bar(self, name):
        icon = self.page.locator(f".activitybar .action-item:has(.action-label[aria-label^='{name}'])")
        if icon.get_attribute("aria-expanded") != "true":
            icon.click()

    def hide_side_bar(self):
        self.page.locator(".activitybar .action-item[aria-expanded=true]").click()
        expect(self.page.locator(".part.sidebar")).to_be_hidden()

    def widen_side_bar(self, pixels):
        box = self.page.locator(".part.sidebar").bounding_box()
        edge, middle = box["x"] + box["width"], box["y"] + box["height"] / 2
        self.page.mouse.move(edge, middle)
        self.page.mouse.down()
        self.page.mouse.move(edge + pixels, middle, steps=3)
        self.page.mouse.up()

    def open(self, path):
        """From the Explorer. `path` is from the project's root."""
        *folders, name = path.split("/")
        closed = self.page.locator("[aria-expanded=false]")

        def rows(label):
            # A chain of lone folders shares one row.
            return self.explorer_rows.filter(has=self.page.get_by_text(label, exact=True))

        # A folder that was clicked does not always stay open, so each round looks at all of them.
        def revealed():
            self.show_side_bar("Explorer")
            for folder in [self.project.name, *folders]:
                if (row := rows(folder).first.and_(closed)).count():
                    with suppress(PlaywrightTimeout):
                        row.click(timeout=5000)
            return rows(name).count()

        self.until(revealed, 30)
        rows(name).dblclick()
        expect(self.active_tab).to_contain_text(name)

    def palette(self, command):
        self._quick_access("F1", f">{command}", command)

    def _quick_access(self, key, typed, row):
        """Opens a box with `key`, types in it and picks `row`, starting over if that row does not come.

        The box closes when the editor takes the focus, which it does from a timer after a click on a tab.
        And an open palette does not learn of the extensions that load after it.
        """

        def listed():
            self.keyboard.press(key)
            with suppress(PlaywrightTimeout):
                self.quick_input.fill(typed, timeout=3000)
                self.pick(row).click(trial=True, timeout=3000)
                return True
            self.keyboard.press("Escape")
            return False

        self.until(listed, 60)
        self.pick(row).click()

    def trust_workspace(self):
        self.status("Restricted Mode").click()
        self.page.get_by_role("button", name=re.compile(r"^Trust\b")).first.click()
        expect(self.status("Restricted Mode")).to_have_count(0)
        self.page.locator(".monaco-modal-editor-block .codicon-close:visible").first.click()

    @property
    def quick_input(self):
        return self.page.locator(".quick-input-widget input:visible").first

    def pick(self, text):
        return self.page.locator(".quick-input-list .monaco-list-row:visible", has_text=text).first

    def go_to(self, line, column=1):
        self._quick_access("Control+g", f":{line}:{column}", f"line {line} at")
        expect(self.status(f"Ln {line}, Col {column}")).to_be_visible()

    def scroll(self, lines):
        for _line in range(lines):
            self.keyboard.press("Control+ArrowDown")

    def go_to_text(self, path, text):
        """Puts the cursor just inside the first `text` of the active file, as it is on disk."""
        self.go_to(*self.place_of(path, text))

    def retype(self, path, before, old, new):
        """Types `new` over the `old` that follows `before` in the active file, as it is on disk."""
        line, column = self.place_of(path, before + old)
        self.go_to(line, column - 1 + len(before))
        for _character in old:
            self.keyboard.press("Delete")
        self.type(new)

    def place_of(self, path, text):
        lines = (self.project / path).read_text(encoding="utf-8").splitlines()
        return next((number, line.index(text) + 2) for number, line in enumerate(lines, 1) if text in line)

    def type(self, text):
        for number, line in enumerate(text.split("\n")):
            if number:
                self.keyboard.press("Enter")
            self.keyboard.type(line)

    @property
    def active_tab(self):
        return self.page.locator(".editor-group-container.active .tab.active")

    def group(self, number):
        return self.page.locator(".editor-group-container").nth(number - 1)

    def tab(self, text):
        return self.page.locator(".tabs-container .tab", has_text=text)

    def switch_to(self, tab):
        """Clicks a tab, and waits out the timer from which VS Code then focuses that tab's group."""
        tab.click()
        self.page.evaluate("new Promise(resolve => setTimeout(resolve))")

    def editor_button(self, title):
        return self.page.locator(".editor-actions").get_by_text(title)

    def line(self, text):
        return self.page.locator(".editor-group-container .view-line:visible", has_text=text).first

    def lenses(self, text):
        return self.page.locator(".codelens-decoration a:visible", has_text=text)

    def lenses_above(self, heading):
        """The titles of one heading's lenses, once it has some. It must be on screen."""
        # A line that is drawn anew just as it is read has none.
        titles = f"line => ({_LENSES_ABOVE})(line).map({_TITLE})"
        return self.until(lambda: self.line(heading).evaluate(titles), 30)

    def click_lens(self, heading, title):
        # VS Code renews only the lenses on screen, so one just scrolled to may hold a discarded command.
        discarded = self.notification("Actual command not found")

        def clicked():
            # Lenses are drawn anew at every refresh, so one that was found may be gone by the click.
            find = f"(line, title) => ({_LENSES_ABOVE})(line).find(lens => ({_TITLE})(lens) == title)"
            lens = self.line(heading).evaluate_handle(find, title).as_element()
            if lens is None:
                return False
            try:
                lens.click(timeout=10_000)
            except PlaywrightError as error:
                if "not attached" not in error.message:
                    raise
                return False
            if not _appears(discarded, 1.5):
                return True
            self.dismiss(discarded)
            return False

        self.until(clicked, 30)

    def expect_lens(self, heading, title):
        try:
            self.until(lambda: title in self.lenses_above(heading), 30)
        except AssertionError:
            raise AssertionError(f"no “{title}” among {self.lenses_above(heading)}") from None

    def choose_from_more(self, heading, title):
        self.click_lens(heading, "More…")
        self.pick(title).click()

    def lenses_cut_off(self):
        """The rows on screen that have a lens outside their editor's text area, each with the measures."""
        return self.page.locator(".editor-group-container").evaluate_all(_LENSES_CUT_OFF)

    def folds(self, group):
        return self.group(group).locator(".codicon-folding-collapsed")

    def hover(self, line, word, *texts):
        """Waits for a hover with all of `texts`. Gives its text and its Markdown's elements, as selectors."""
        hovers = self.page.locator(".monaco-editor .monaco-hover:visible")
        for text in texts:
            hovers = hovers.filter(has_text=text)

        # Lenses that are drawn late move the word from under the mouse, and a hover may close by itself.
        def read():
            self.page.mouse.move(0, 0)
            self.page.mouse.move(*self.line(line).evaluate(_MIDDLE_OF_WORD, word), steps=3)
            with suppress(PlaywrightTimeout):
                return hovers.evaluate(_HOVER_CONTENT, timeout=4000)
            return None

        return self.until(read, 30)

    def squiggles(self, severity):
        """`severity` is error, warning or info."""
        return self.page.locator(f".editor-group-container .squiggly-{severity}")

    def quick_fix(self, title):
        fix = self.page.locator(".action-widget .monaco-list-row.action", has_text=title).first

        # VS Code may drop the request for its own, made for the light bulb, and then says there are none.
        def offered():
            self.keyboard.press("Control+.")
            return _appears(fix, 4) or self.keyboard.press("Escape")

        self.until(offered, 30)
        # The menu ignores clicks until the mouse has moved over it.
        box = fix.bounding_box()
        self.page.mouse.move(box["x"] + 40, box["y"] + box["height"] / 2, steps=3)
        fix.click()

    def notification(self, text):
        return self.page.locator(".notification-list-item:visible", has_text=text)

    def dismiss(self, notification):
        notification.hover()
        notification.locator(".codicon-notifications-clear").click()
        expect(notification).to_have_count(0)

    def dialog(self):
        return self.page.locator(".monaco-dialog-box")

    def choice(self, label):
        """An answer to a question, be it asked in a notification, a dialog or a list."""
        buttons = ".notification-list-item .monaco-button, .monaco-dialog-box .monaco-button"
        whole = re.compile(rf"^\s*{re.escape(label)}\s*$")
        found = self.page.locator(f"{buttons}, .quick-input-list .label-name", has_text=whole)
        return found.filter(visible=True).first

    def status(self, text):
        return self.page.locator(".statusbar-item:visible", has_text=text)

    def output(self):
        return self.page.locator(".part.panel .view-lines")

    def tree_row(self, text):
        self.show_side_bar("uclens")
        return self.page.locator(".part.sidebar .customview-tree .monaco-list-row", has_text=text).first

    def tree_button(self, row, title):
        self.tree_row(row).hover()
        return self.tree_row(row).locator(f".action-label[aria-label*='{title}']")

    def choose_from_row_menu(self, row, title):
        self.tree_row(row).click(button="right")
        # The menu ignores a click that comes at once.
        self.page.get_by_role("menuitem", name=title).hover()
        self.keyboard.press("Enter")

    def view_button(self, title):
        self.page.locator(".part.sidebar").hover()
        return self.page.locator(f".part.sidebar .title-actions .action-label[aria-label*='{title}']")

    def set_api_key(self, key):
        self.palette("uclens: Set API Key")
        self.page.locator(".quick-input-widget input[type=password]").fill(key)
        self.keyboard.press("Enter")
        expect(self.status("API key saved")).to_be_visible()
