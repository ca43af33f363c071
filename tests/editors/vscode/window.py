"""A VS Code window, driven by keyboard and mouse as a user would."""

import contextlib
import re
import time

from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

PATIENCE_SECONDS = 90
START_SECONDS = 240
_ATTEMPT_MS = 10_000
expect.set_options(timeout=PATIENCE_SECONDS * 1000)

# An editor draws only the lines in view, in any order, with no-break spaces and its own hints among the text.
_LINES_IN_VIEW = """lines => [...lines.children]
    .sort((one, other) => parseFloat(one.style.top) - parseFloat(other.style.top))
    .map(line => line.textContent.replaceAll("\\u00a0", " ").trimEnd()).join("\\n")"""


class Window:
    def __init__(self, page, project):
        self.page = page
        self.project = project
        self.press = page.keyboard.press
        self.type = page.keyboard.type
        self.status = page.locator('[id="kognisant.kognisant.kognisant.status"]')
        self.chat = page.frame_locator('iframe.webview[src*="purpose=webviewView"]').frame_locator("#active-frame")
        self.prompt = self.chat.get_by_role("textbox", name="Message")
        self.transcript = self.chat.get_by_role("log")
        self.proposal = self.chat.locator(".card.proposal")
        self.thread = page.locator(".review-widget")
        self.picker = page.locator(".quick-input-widget")
        self.notifications = page.locator(".notifications-toasts")
        self.active_tab = page.locator(".tab.active")

    def wait_until_idle(self):
        expect(self.status).to_contain_text("idle", timeout=START_SECONDS * 1000)

    def wait_for_folder(self, name):
        """In a browser, VS Code sometimes starts without the folders of a workspace file, until it is reloaded."""
        folder = self.page.get_by_role("treeitem", name=name, exact=True)
        for _ in range(5):
            expect(self.status).to_be_visible(timeout=START_SECONDS * 1000)
            with contextlib.suppress(AssertionError):
                expect(folder).to_be_visible(timeout=5000)
                return
            self.page.reload()
        expect(folder).to_be_visible()

    def command(self, title):
        self._pick_after("F1", f">{title}", self.picker.locator(".monaco-list-row", has_text=title).first)

    def _pick_after(self, key, typed, row):
        """The picker closes if something else takes the focus, as a view does when it has loaded or changed."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            self._leave_webview()
            self.press(key)
            try:
                self.picker.locator(".quick-input-box input").fill(typed, timeout=_ATTEMPT_MS)
                row.click(timeout=_ATTEMPT_MS)
            except PlaywrightTimeout:
                if time.monotonic() > deadline:
                    raise
            else:
                return

    def _leave_webview(self):
        """Keys pressed in a webview reach the workbench late, and only once its page has loaded."""
        self.page.locator(".statusbar").focus()

    def pick(self, label):
        self.picker.locator(".monaco-list-row", has_text=label).first.click()

    def answer(self, question, text):
        expect(self.picker).to_contain_text(question)
        self.picker.locator(".quick-input-box input").fill(text)
        self.press("Enter")

    def open(self, path, line=1):
        name = path.rpartition("/")[2]
        row = self.picker.locator(".label-name", has_text=re.compile(f"^{re.escape(name)}$"))
        self._pick_after("Control+p", f"{path}:{line}", row)
        expect(self.active_tab).to_have_text(name)
        expect(self.page.locator('[id="status.editor.selection"]')).to_contain_text(f"Ln {line},")

    def select(self, path, first, last):
        self.open(path, first)
        for _ in range(last - first):
            self.press("Shift+ArrowDown")
        self.press("Shift+End")

    def buffer(self):
        """The text of the file in the active editor, saved or not. It must fit in the window."""
        lines = self.page.locator(".editor-instance > .monaco-editor > .overflow-guard > .editor-scrollable")
        return lines.locator("> .lines-content > .view-lines").evaluate(_LINES_IN_VIEW)

    def expect_buffer(self, path, text):
        self.open(path)
        self._expect(self.buffer, text)

    def expect_saved(self, path, text):
        file = self.project / path
        self._expect(lambda: file.read_text() if file.exists() else None, text)

    def _expect(self, read, text):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (found := read()) != text and time.monotonic() < deadline:
            self.page.wait_for_timeout(100)
        assert found == text

    def open_chat(self):
        self.command("Kognisant: Open Chat")
        expect(self.prompt).to_be_focused()

    def reload_chat(self):
        self.prompt.evaluate("input => input.dataset.old = ''")
        self.command("Developer: Reload Webviews")
        expect(self.chat.locator("textarea:not([data-old])")).to_be_visible()

    def say(self, message):
        """A picker that closes takes the focus back a moment later, and with it what is being typed."""

        def filled():
            self.prompt.fill(message)
            return self.prompt.input_value()

        self._expect(filled, message)
        self.prompt.press("Enter")

    def new_session(self):
        self.command("Kognisant: New Session")
        expect(self.prompt).to_be_focused()
        expect(self.transcript.locator(".user")).to_have_count(0)

    def ask_inline(self, message):
        self.press("Control+i")
        expect(self.picker.locator(".quick-input-box input")).to_be_focused()
        self.type(message)
        self.press("Enter")

    def code_action(self, title):
        row = self.page.locator(".action-widget .monaco-list-row", has_text=title)
        # The editor's own request, a moment after the selection changed, cancels one that came before it.
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not row.is_visible() and time.monotonic() < deadline:
            self.press("Control+.")
            self.page.wait_for_timeout(1000)
        # The menu ignores the mouse until it has moved.
        row.hover(force=True)
        self.page.mouse.move(*_middle(row))
        row.click()

    def dismiss(self, locator):
        """What Escape does is set by a message of its own, which may arrive after the page looks ready."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while locator.count() and time.monotonic() < deadline:
            self.press("Escape")
            self.page.wait_for_timeout(300)
        expect(locator).to_have_count(0)

    def lenses(self, title):
        return self.page.locator(".codelens-decoration a", has_text=re.compile(rf"^\s*{title}\s*$"))

    def click_topmost(self, locator, of):
        """The editor draws its lenses anew at any time, so one that was just found can be hidden or gone."""

        def clicked():
            tops = {each: box["y"] for each in locator.element_handles() if (box := each.bounding_box())}
            if len(tops) != of:
                return f"{len(tops)} in view"
            try:
                min(tops, key=tops.get).click(timeout=_ATTEMPT_MS)
            except PlaywrightError as error:
                return error.message
            return True

        self._expect(clicked, True)

    def editor_button(self, name):
        return self.page.locator(".editor-actions").get_by_role("button", name=name)

    def resize_side_bar(self, width):
        box = self.page.locator(".part.sidebar").bounding_box()
        self.page.mouse.move(box["x"] + box["width"], 300)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + width, 300, steps=4)
        self.page.mouse.up()


def _middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2 + 3, box["y"] + box["height"] / 2
